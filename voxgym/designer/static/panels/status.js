// What floats over the canvas and runs below it: the verdict, notices, and the lines that use the file.

import { fit, zoomBy } from "../board.js";
import { openFile } from "../drafts.js";
import { isGridworld } from "../drawing.js";
import { notify, state, update } from "../store.js";
import { Button, Icon, html, titled } from "./controls.js";

const ICONS = { good: "good", bad: "bad", warning: "bad", busy: "busy", plain: "run" };

/** `[tone, text]` for the drawing. */
function verdict() {
  const { online, kept, problem, verdict } = state;
  if (!kept)
    return ["bad", "This drawing is too large for the browser to keep. Save or export it before you reload."];
  if (!online)
    return [
      "warning",
      `The server has stopped. Your drawing is kept here; start voxgym design again on port ${location.port} to go on.`,
    ];
  if (problem) return ["bad", problem.message];
  if (!verdict) return ["busy", isGridworld(state.drawing) ? "Solving…" : "Checking…"];
  const { status, message } = verdict;
  if (status === "gave up") return ["warning", `Valid, ${message}`];
  if (status === "cannot run") return ["warning", `Valid, but cannot run: ${message}`];
  if (status === "doubtful") return ["warning", `It runs, but ${message}`];
  return [status === "unsolvable" ? "bad" : "good", titled(message)];
}

/** `[tone, text]` for the run. */
function progress() {
  const { frame, error, paused } = state.run;
  if (error) return ["bad", `Cannot run: ${error}`];
  if (!frame) return ["busy", "Compiling…"];
  if (!frame.outcome) return ["plain", paused ? "Paused" : "Running"];
  const tone = { won: "good", "out of time": "plain" }[frame.outcome] ?? "bad";
  return [
    tone,
    `${titled(frame.outcome)} at step ${frame.step}, with a return of ${frame.return.toFixed(3)}`,
  ];
}

const Line = ({ id, tone, action, children }) =>
  html`<p id=${id} role="status" class=${tone}>
    <${Icon} name=${ICONS[tone]} /><span>${children}</span>${action}
  </p>`;

export function StatusBar() {
  const [tone, text] = state.run ? progress() : verdict();
  const warnings = (!state.run && state.verdict?.warnings) || [];
  const retry = html`<${Button} class="outlined" onClick=${openFile}>Try again<//>`;
  return html`
    <div class="lines">
      <${Line} id="verdict" tone=${tone}>${text}<//>
      ${warnings.map(({ message }) => html`<${Line} tone="warning">${message}<//>`)}
      ${state.fileFault && html`<${Line} id="file-fault" tone="bad" action=${retry}>Cannot open ${state.fileFault}<//>`}
    </div>
    <div class="group">
      <${Button} icon="minus" label="Zoom out" keys="-" onClick=${() => zoomBy(0.8)} />
      <${Button} icon="plus" label="Zoom in" keys="+" onClick=${() => zoomBy(1.25)} />
      <${Button} icon="fit" label="Fit the world" keys="0" onClick=${fit} />
    </div>
  `;
}

export function Notice() {
  if (!state.notice) return null;
  const { text, error, action } = state.notice;
  const dismiss = () => update({ notice: null });
  return html`<div id="notice" role="alert" class=${error ? "bad" : ""}>
    <p>${text}</p>
    ${action && html`<${Button} class="outlined" onClick=${() => (dismiss(), action.run())}>${action.label}<//>`}
    <${Button} icon="close" label="Dismiss" onClick=${dismiss} />
  </div>`;
}

export function Usage() {
  const { python, command } = state.session.usage[state.drawing.family];
  const line = (label, text) => {
    const copy = () => navigator.clipboard.writeText(text).then(() => notify("Copied."));
    return html`<div>
      <span>${label}</span><code aria-label=${label}>${text}</code>
      <${Button} icon="copy" label="Copy the ${label} line" onClick=${copy} />
    </div>`;
  };
  return html`${line("Python", python)}${line("Train", command)}`;
}
