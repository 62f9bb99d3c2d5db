// New, Import, Export and Save.

import { ask, attempt, attemptInTurn } from "./api.js";
import { fit } from "./board.js";
import { isGridworld, pack, unpack } from "./drawing.js";
import { setAside } from "./earlier.js";
import { commit, markSaved, notify, state, update } from "./store.js";
import { targetsOf, withTargets } from "./targets.js";
import { worldText } from "./world-file.js";

function replaceDrawing(drawing, message, changes = { untouched: drawing }) {
  if (!setAside()) return update({ notice: null });
  commit(drawing, { selectedId: null, run: null, dialog: null, ...changes });
  fit();
  notify(`${message} Undo brings back the previous drawing.`);
}

export async function startFrom(name, label = name) {
  update({ dialog: null, search: "" });
  notify(`Opening ${label}…`);
  await attempt(`Cannot open ${label}`, async () => {
    const drawing = unpack((await ask("starter", { name })).drawing);
    // A level comes with its targets flagged, even where its goal squares go without saying.
    replaceDrawing(
      isGridworld(drawing) ? withTargets(drawing, targetsOf(drawing)) : drawing,
      `Opened ${label}.`,
    );
  });
}

export function bringBack({ drawing, version }) {
  replaceDrawing(unpack(drawing), "Brought back an earlier drawing.", { version });
}

export function chooseFile() {
  document.querySelector("input[type=file]").click();
}

export function importFile(file) {
  return attempt(`Cannot import ${file.name}`, async () => {
    replaceDrawing(unpack((await ask("import", file)).drawing), `Imported ${file.name}.`);
  });
}

export function exportFile() {
  return attemptInTurn("Cannot export", async () => {
    const { drawing } = state;
    try {
      download((await ask("export", { drawing: pack(drawing) })).text);
    } catch (error) {
      if (state.online) throw error;
      download(worldText(drawing));
      notify("Exported unchecked, since the server has stopped.");
    }
  });
}

function download(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), {
    href,
    download: state.session.name.split(/[\\/]/).pop(),
  }).click();
  URL.revokeObjectURL(href);
}

/** `over` is a version on disk that the user has agreed to replace. */
export function save(over = undefined) {
  const { path, name } = state.session;
  if (!path) return exportFile();
  return attemptInTurn(
    "Cannot save",
    async () => {
      const { drawing, version } = state;
      const reply = await ask("save", { drawing: pack(drawing), path, version: over ?? version });
      markSaved(drawing, version, reply.version);
      notify(`Saved ${name}.`);
    },
    (reply) => reply.version && { label: "Overwrite it", run: () => save(reply.version) },
  );
}
