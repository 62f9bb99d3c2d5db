// New, Import, Export and Save.

import { ask, attempt } from "./api.js";
import { pack, unpack } from "./drawing.js";
import { commit, notify, state, update } from "./store.js";

function replaceDrawing(data, message) {
  commit(unpack(data), { selectedId: null, run: null, dialog: null, opened: data });
  notify(`${message} Undo brings back the previous drawing.`);
}

export async function startFrom(name, label = name) {
  update({ dialog: null, search: "" });
  notify(`Opening ${label}…`);
  await attempt(`Cannot open ${label}`, async () => {
    replaceDrawing((await ask("starter", { name })).drawing, `Opened ${label}.`);
  });
}

export function chooseFile() {
  document.querySelector("input[type=file]").click();
}

export function importFile(file) {
  return attempt(`Cannot import ${file.name}`, async () => {
    replaceDrawing((await ask("import", file)).drawing, `Imported ${file.name}.`);
  });
}

export function exportFile() {
  return attempt("Cannot export", async () => {
    const { text } = await ask("export", { drawing: pack(state.drawing) });
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    Object.assign(document.createElement("a"), {
      href,
      download: state.session.name.split(/[\\/]/).pop(),
    }).click();
    URL.revokeObjectURL(href);
  });
}

export function save(version = state.version) {
  const { drawing, session } = state;
  if (!session.path) return exportFile();
  return attempt(
    "Cannot save",
    async () => {
      const reply = await ask("save", { drawing: pack(drawing), path: session.path, version });
      update({ saved: drawing, version: reply.version });
      notify(`Saved ${session.name}.`);
    },
    (reply) => reply.version && { label: "Overwrite it", run: () => save(reply.version) },
  );
}
