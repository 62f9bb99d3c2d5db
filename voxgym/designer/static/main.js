// Starts the page.

import { ask, attempt } from "./api.js";
import { startBoard } from "./board.js";
import { keepChecking } from "./checks.js";
import { keepDrafts } from "./drafts.js";
import { importFile } from "./files.js";
import { renderPage } from "./panels/page.js";
import { listenForKeys } from "./shortcuts.js";
import { state, update, watch } from "./store.js";
import { darkMode } from "./theme.js";

let isDue = false;

watch(null, () => {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    renderPage();
  });
});
darkMode.addEventListener("change", renderPage);

await attempt("Cannot start", async () => {
  update({ session: await ask("session", {}, JSON.parse) });
  await keepDrafts();
});

if (state.drawing) {
  startBoard();
  listenForKeys();
  keepChecking();
  addEventListener(
    "dragover",
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    importFile(event.dataTransfer.files[0]);
  });
}
