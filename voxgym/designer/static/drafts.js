// Keeps unsaved work in the browser, so that it outlasts a reload and the server.

import { ask, attempt, parseExactly } from "./api.js";
import { pack, unpack } from "./drawing.js";
import { followEarlier, setAside, storeIfRoom } from "./earlier.js";
import { commit, isUnsaved, notify, state, update, watch } from "./store.js";

const draftKey = () => `voxgym draft ${state.session.path ?? ""}`;
const readDraft = () => localStorage.getItem(draftKey());

// A draft that was just read is not written back, since another tab may be ahead of it by now.
let isFollowing = false;

/** Shows the draft, or else the file, and keeps a draft from then on. */
export async function keepDrafts() {
  const file = await readFile();
  if (readDraft() === null) showFile(file);
  else {
    showDraft();
    const action = file.version && { label: "Open the saved file", run: openFile };
    if (state.session.path) notify("Your unsaved changes are back.", { action });
  }
  followEarlier();
  watch(["drawing", "saved", "version"], () => isFollowing || store());
  // Tabs of one file share one draft, so each follows the others instead of overwriting their work.
  addEventListener("storage", (event) => event.key === draftKey() && follow());
  addEventListener("beforeunload", (event) => state.kept || event.preventDefault());
}

/** Replaces the drawing by the file, if that can be opened. */
export function openFile() {
  return attempt("Cannot open the file", async () => {
    const file = await readFile();
    if (file.version) return setAside() && showFile(file);
    if (!file.fault) notify(`${state.session.name} no longer exists.`, { error: true });
  });
}

/** Where the file is missing or has a `fault`, the drawing is an example and the version is null. */
async function readFile() {
  const file = await ask("open", { path: state.session.path });
  update({ fileFault: file.fault });
  return file;
}

function showFile({ drawing, version }) {
  const saved = unpack(drawing);
  commit(saved, { saved, version, untouched: version ? null : saved });
}

function showDraft() {
  const { drawing, version } = parseExactly(readDraft());
  isFollowing = true;
  commit(unpack(drawing), { version });
  isFollowing = false;
}

async function follow() {
  if (readDraft() !== null) return showDraft();
  await attempt("Cannot open the file", async () => {
    const file = await readFile();
    // Otherwise something was drawn meanwhile, here or in another tab.
    if (readDraft() === null) showFile(file);
  });
}

function store() {
  if (!isUnsaved()) localStorage.removeItem(draftKey());
  update({
    kept: !isUnsaved() || storeIfRoom(draftKey(), { drawing: pack(state.drawing), version: state.version }),
  });
}
