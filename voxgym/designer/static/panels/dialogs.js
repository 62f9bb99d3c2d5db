// The dialogs: New, the earlier drawings and the shortcuts.

import { forget } from "../earlier.js";
import { bringBack, startFrom } from "../files.js";
import { entityLook, materialLook } from "../looks.js";
import { ANYWHERE, DRAWING } from "../shortcuts.js";
import { state, update, vocabulary } from "../store.js";
import { Button, Keys, Swatch, html } from "./controls.js";

const close = () => update({ dialog: null, search: "" });
const show = (dialog) => dialog && queueMicrotask(() => dialog.showModal());

export function Dialog() {
  if (!state.dialog) return null;
  const [title, Content] = {
    new: ["New world", Starters],
    earlier: ["Earlier drawings", Earlier],
    shortcuts: ["Shortcuts", Shortcuts],
  }[state.dialog];
  return html`<dialog ref=${show} aria-label=${title} closedby="any" onClose=${close}>
    <header>
      <h2>${title}</h2>
      <${Button} icon="close" label="Close" onClick=${close} />
    </header>
    <${Content} />
  </dialog>`;
}

const Shortcuts = () => html`<${Keys} shortcuts=${[...DRAWING, ...ANYWHERE]} />`;

function Earlier() {
  const row = (entry) => {
    const { family, width, height, objects } = entry.drawing;
    const names = objects.map((object) => object.name).join(", ");
    const title = `${family === "voxel" ? "Voxel world" : "Gridworld"}, ${width} × ${height}, with ${names}`;
    return html`<div class="group" key=${entry.time}>
      <button type="button" class="name" onClick=${() => bringBack(entry)}>
        <span class="name">${title}</span>
        <small>${new Date(entry.time).toLocaleString()}</small>
      </button>
      <${Button} icon="delete" label="Forget it" onClick=${() => forget(entry)} />
    </div>`;
  };
  return html`
    <p class="hint">Another drawing replaced each of these. Choose one to bring it back.</p>
    <div class="list">${state.earlier.map(row)}</div>
  `;
}

function Starters() {
  const words = state.search.toLowerCase().split(" ");
  const ids = vocabulary().ids.filter((id) => words.every((word) => id.toLowerCase().includes(word)));
  const blank = (family, label, about, look) =>
    html`<button
      type="button"
      class="outlined"
      onClick=${() => startFrom(family, `a new ${label.toLowerCase()}`)}
    >
      <${Swatch} look=${look} /><b>${label}</b><small>${about}</small>
    </button>`;
  return html`
    <div class="cards">
      ${blank("gridworld", "Gridworld", "A room with an agent and a goal", entityLook({ kind: "agent" }))}
      ${blank("voxel", "Voxel world", "Flat ground for a soft robot", materialLook(3))}
    </div>
    <input
      type="search"
      aria-label="Search the ids"
      placeholder="Or start from one of ${vocabulary().ids.length} ids"
      autofocus
      value=${state.search}
      onInput=${({ target }) => update({ search: target.value })}
      onKeyDown=${({ key }) => key === "Enter" && ids.length && startFrom(ids[0])}
    />
    <div class="list">
      ${ids.map((id) => html`<${Button} key=${id} onClick=${() => startFrom(id)}>${id}<//>`)}
      ${ids.length === 0 && html`<p class="hint">No id matches.</p>`}
    </div>
  `;
}
