// The file, the mode and the history.

import { chooseFile, exportFile, importFile, save } from "../files.js";
import { startRun, stopRun } from "../running.js";
import { isUnsaved, redo, state, undo, update } from "../store.js";
import { Button, html } from "./controls.js";

export function TopBar() {
  const { session, run, past, future } = state;
  const isBehind = session.path && (isUnsaved() || state.version === null);
  const chosen = async ({ target }) => {
    await importFile(target.files[0]);
    // Otherwise choosing the same file again would not count as a change.
    target.value = "";
  };
  return html`
    <div class="group">
      <img src="logo.svg" alt="" width="22" height="22" />
      <h1>voxgym</h1>
      <span class="file" title=${session.path}>${session.path ? session.name : "untitled"}</span>
      ${isBehind && html`<span class="tag">unsaved</span>`}
    </div>
    <div class="segments">
      <${Button} icon="paint" aria-pressed=${!run} keys="Esc" onClick=${stopRun}>Draw<//>
      <${Button} icon="run" aria-pressed=${Boolean(run)} keys="Ctrl+Enter" onClick=${startRun}>Run<//>
    </div>
    <div class="group">
      <${Button} icon="undo" label="Undo" keys="Ctrl+Z" disabled=${run || !past.length} onClick=${undo} />
      <${Button}
        icon="redo"
        label="Redo"
        keys="Ctrl+Shift+Z"
        disabled=${run || !future.length}
        onClick=${redo}
      />
      <hr />
      ${state.earlier.length > 0 && html`<${Button} icon="earlier" onClick=${() => update({ dialog: "earlier" })}>Earlier<//>`}
      <${Button} icon="new" onClick=${() => update({ dialog: "new" })}>New<//>
      <${Button} icon="import" keys="Ctrl+O" onClick=${chooseFile}>Import<//>
      <${Button} icon="export" keys="Ctrl+E" class=${session.path ? "" : "primary"} onClick=${exportFile}
        >Export<//
      >
      ${session.path && html`<${Button} class="primary" keys="Ctrl+S" onClick=${save}>Save<//>`}
      <input type="file" accept=".json,.txt" hidden onChange=${chosen} />
    </div>
  `;
}
