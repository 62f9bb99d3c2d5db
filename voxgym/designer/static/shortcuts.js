// The keyboard. Each table is also the help that the page shows.

import { duplicateSelected, mirrorSelected, nudgeSelected, removeSelected, startObject } from "./actions.js";
import { fit, holdSpace, zoomBy } from "./board.js";
import { materials, pickBrush, pickKind } from "./brush.js";
import { isGridworld } from "./drawing.js";
import { chooseFile, exportFile, save } from "./files.js";
import { isPlayedByKeys, press, startRun, stopRun, togglePause } from "./running.js";
import { redo, state, undo, update, vocabulary } from "./store.js";
import { TOOLS, isOffered } from "./tools.js";

const ARROWS = { "←": [-1, 0], "→": [1, 0], "↑": [0, 1], "↓": [0, -1] };
const NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc" };

const shortcut = (label, keys, run, shown = keys.slice(0, 1)) => ({ label, keys, run, shown });

function pickByNumber(digit) {
  const choice = (isGridworld(state.drawing) ? Object.keys(vocabulary().kinds) : materials())[digit - 1];
  if (choice && isGridworld(state.drawing)) pickKind(choice);
  else if (choice) pickBrush({ material: choice });
}

export const ANYWHERE = [
  shortcut("Run, or go back to drawing", ["Ctrl+Enter"], () => (state.run ? stopRun() : startRun())),
  shortcut("Save", ["Ctrl+S"], () => save()),
  shortcut("Import", ["Ctrl+O"], chooseFile),
  shortcut("Export", ["Ctrl+E"], exportFile),
  shortcut("Zoom in", ["+", "="], () => zoomBy(1.25)),
  shortcut("Zoom out", ["-"], () => zoomBy(0.8)),
  shortcut("Fit the world", ["0"], fit),
  shortcut("Shortcuts", ["?"], () => update({ dialog: "shortcuts" })),
];

export const DRAWING = [
  ...Object.entries(TOOLS).map(([tool, { label, key }]) =>
    shortcut(label, [key], () => isOffered(tool) && update({ tool })),
  ),
  shortcut("Pick from the palette", [..."123456789"], pickByNumber, ["1–9"]),
  shortcut("Pan", ["Space"], () => holdSpace(true), ["Space+drag"]),
  shortcut("Undo", ["Ctrl+Z"], undo),
  shortcut("Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], redo),
  shortcut("New object", ["N"], startObject),
  shortcut("Move the object", Object.keys(ARROWS), (key) => nudgeSelected(...ARROWS[key]), ["Arrows"]),
  shortcut("Mirror it", ["M"], () => mirrorSelected("x")),
  shortcut("Turn it upside down", ["Shift+M"], () => mirrorSelected("y")),
  shortcut("Duplicate it", ["Ctrl+D"], duplicateSelected),
  shortcut("Delete it", ["Delete", "Backspace"], removeSelected),
  shortcut("Select nothing", ["Esc"], () => update({ selectedId: null })),
];

const RUNNING = [shortcut("Restart", ["R"], () => startRun()), shortcut("Back to drawing", ["Esc"], stopRun)];

const PLAYING = [
  shortcut("Turn left", ["←", "A"], () => press("left")),
  shortcut("Turn right", ["→", "D"], () => press("right")),
  shortcut("Forward", ["↑", "W"], () => press("forward")),
  shortcut("Open or close", ["Space", "T"], () => press("toggle")),
  shortcut("Pick up", ["P"], () => press("pickup")),
  shortcut("Drop", ["O"], () => press("drop")),
  shortcut("Done", ["Enter", "E"], () => press("done")),
  ...RUNNING,
];

const WATCHING = [shortcut("Pause or resume", ["Space"], togglePause), ...RUNNING];

export const runShortcuts = () => (isPlayedByKeys() ? PLAYING : WATCHING);

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (state.dialog || event.altKey || !event.key) return;
    const key = nameOf(event);
    if (isMeantFor(event.target, key)) return;
    const found = [...ANYWHERE, ...(state.run ? runShortcuts() : DRAWING)].find(({ keys }) =>
      keys.includes(key),
    );
    if (!found) return;
    event.preventDefault();
    // A field that is being typed in applies its text first.
    document.activeElement.blur();
    found.run(key);
  });
  addEventListener("keyup", (event) => event.key === " " && holdSpace(false));
  addEventListener("blur", () => holdSpace(false));
  // A button that was clicked lets go of the focus, so that Space and Enter stay shortcuts.
  addEventListener("click", (event) => event.detail && event.target.closest("button, summary")?.blur());
}

/** Whether the control that has the focus needs the key for itself. */
function isMeantFor(control, key) {
  if (control.matches("button, summary, [type=checkbox]")) return ["Space", "Enter"].includes(key);
  if (!key.startsWith("Ctrl")) return control.matches("input, select");
  return control.matches("input") && !ANYWHERE.some(({ keys }) => keys.includes(key));
}

function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const isLetter = /^[a-z]$/i.test(key);
  const name = isLetter ? key.toUpperCase() : (NAMES[key] ?? key);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && isLetter ? "Shift+" : ""}${name}`;
}
