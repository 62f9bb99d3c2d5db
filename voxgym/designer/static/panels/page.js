// Puts each panel in its place in index.html.

import { isUnsaved, state } from "../store.js";
import { render } from "../vendor/preact.js";
import { html } from "./controls.js";
import { Dialog } from "./dialogs.js";
import { Objects } from "./objects.js";
import { Palette } from "./palette.js";
import { Episode, RunControls } from "./run.js";
import { Notice, StatusBar, Usage } from "./status.js";
import { TopBar } from "./top-bar.js";
import { World } from "./world.js";

function place(id, ...panels) {
  render(
    panels.map((Panel) => html`<${Panel} />`),
    document.getElementById(id),
  );
}

export function renderPage() {
  place("overlays", Notice, Dialog);
  if (!state.drawing) return;
  place("top", TopBar);
  place("left", state.run ? RunControls : Palette);
  place("right", ...(state.run ? [Episode] : [Objects, World]));
  place("status", StatusBar);
  place("usage", Usage);
  document.body.dataset.tool = state.run ? "pan" : state.tool;
  const { path, name } = state.session;
  document.title = path ? `${isUnsaved() ? "• " : ""}${name} – voxgym` : "voxgym designer";
}
