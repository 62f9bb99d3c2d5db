// Keeps unsaved work in the browser, so that it outlasts a reload and the server.

import { ask, attempt, parseExactly } from "./api.js";
import { pack, unpack } from "./drawing.js";
import { commit, isUnsaved, notify, state, update, watch } from "./store.js";

const draftKey = () => `voxgym draft ${state.session.path ?? ""}`;

// A draft that was just read is not written back, since another tab may be ahead of it by now.
let isFollowing = false;

/** Shows the draft, or else the file, and keeps a draft from then on. */
export async function keepDrafts() {
  await restore();
  if (state.session.path && isUnsaved() && state.drawing) {
    notify("Your unsaved changes are back.", { action: { label: "Open the saved file", run: openFile } });
  }
  watch(["drawing", "saved"], () => isFollowing || store());
  // Tabs of one file share one draft, so each follows the others instead of overwriting their work.
  addEventListener("storage", (event) => event.key === draftKey() && restore());
  addEventListener("beforeunload", (event) => state.kept || event.preventDefault());
}

async function restore() {
  const text = localStorage.getItem(draftKey());
  if (text === null) return openFile();
  const { drawing, version } = parseExactly(text);
  isFollowing = true;
  commit(unpack(drawing), { version });
  isFollowing = false;
}

function openFile() {
  return attempt("Cannot open the file", async () => {
    const draft = localStorage.getItem(draftKey());
    const { drawing, version } = await ask("open");
    // Something was drawn meanwhile, here or in another tab.
    if (state.drawing && localStorage.getItem(draftKey()) !== draft) return;
    const saved = unpack(drawing);
    commit(saved, { saved, version });
  });
}

function store() {
  try {
    const draft = { drawing: pack(state.drawing), version: state.version };
    if (isUnsaved()) localStorage.setItem(draftKey(), JSON.stringify(draft));
    else localStorage.removeItem(draftKey());
    update({ kept: true });
  } catch (error) {
    if (error.name !== "QuotaExceededError") throw error;
    update({ kept: false });
  }
}
