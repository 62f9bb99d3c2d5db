// The keyboard. Each table is also the help that the page shows.

import {
  duplicateSelected,
  mirrorSelected,
  nudgeSelected,
  removeSelected,
  splitSelected,
  startObject,
} from "./actions.js";
import {
  clickCursor,
  fit,
  focusBoard,
  holdSpace,
  moveCursor,
  pan,
  releaseCursor,
  reveal,
  zoomBy,
} from "./board.js";
import { materials, pickBrush, pickKind } from "./brush.js";
import { boundsOf, isGridworld } from "./drawing.js";
import { chooseFile, exportFile, save } from "./files.js";
import { isPlayedByKeys, press, startRun, stopRun, togglePause } from "./running.js";
import { redo, selected, state, undo, update, vocabulary } from "./store.js";
import { TOOLS, isOffered } from "./tools.js";

const ARROWS = { "←": [-1, 0], "→": [1, 0], "↑": [0, 1], "↓": [0, -1] };
const NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc" };
const FIELDS = "input:not([type=checkbox]), textarea";
const PAN_PIXELS = 160;

const arrowsWith = (modifier) => Object.keys(ARROWS).map((arrow) => modifier + arrow);
const stepOf = (key) => ARROWS[key.at(-1)];

const shortcut = (label, keys, run, shown = keys.slice(0, 1)) => ({ label, keys, run, shown });

function pickByNumber(digit) {
  const choice = (isGridworld(state.drawing) ? Object.keys(vocabulary().kinds) : materials())[digit - 1];
  if (choice && isGridworld(state.drawing)) pickKind(choice);
  else if (choice) pickBrush({ material: choice });
}

function followArrow(key) {
  if (state.tool !== "select" || !selected()) return moveCursor(...stepOf(key), false);
  nudgeSelected(...stepOf(key));
  reveal(boundsOf(selected()));
}

function panByKey(key) {
  const [right, up] = stepOf(key);
  pan(-right * PAN_PIXELS, up * PAN_PIXELS);
}

// These also work while a field is being typed in.
const COMMANDS = [
  shortcut("Run or draw", ["Ctrl+Enter"], () => (state.run ? stopRun() : startRun())),
  shortcut("Save", ["Ctrl+S"], () => save()),
  shortcut("Import", ["Ctrl+O"], chooseFile),
  shortcut("Export", ["Ctrl+E"], exportFile),
];

export const ANYWHERE = [
  ...COMMANDS,
  shortcut("Pan", arrowsWith("Ctrl+"), panByKey, ["Ctrl+Arrows"]),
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
  shortcut("Pan with the pointer", ["Space"], () => holdSpace(true), ["Space+drag"]),
  shortcut("Undo", ["Ctrl+Z"], undo),
  shortcut("Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], redo),
  shortcut("New object", ["N"], startObject),
  shortcut("Move the cursor or object", arrowsWith(""), followArrow, ["Arrows"]),
  shortcut("Click at the cursor", ["Enter"], clickCursor),
  shortcut("Drag the cursor", arrowsWith("Shift+"), (key) => moveCursor(...stepOf(key), true), [
    "Shift+Arrows",
  ]),
  shortcut("Mirror the object", ["M"], () => mirrorSelected("x")),
  shortcut("Turn it upside down", ["Shift+M"], () => mirrorSelected("y")),
  shortcut("Duplicate it", ["Ctrl+D"], duplicateSelected),
  shortcut("Split it", ["X"], splitSelected),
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
    const [key, control] = [nameOf(event), event.target];
    if (key === "Esc" && control.matches(FIELDS)) return focusBoard();
    if (isMeantFor(control, key)) return;
    const found = [...ANYWHERE, ...(state.run ? runShortcuts() : DRAWING)].find(({ keys }) =>
      keys.includes(key),
    );
    // A closed dropdown would take a letter as a choice.
    if (found || (control.matches("select") && /^(Shift\+)?.$/u.test(key))) event.preventDefault();
    if (!found) return;
    // A field that is being typed in applies its text first, and keeps the focus.
    focusBoard();
    if (control.matches(FIELDS)) control.focus();
    found.run(key);
  });
  addEventListener("keyup", ({ key }) => {
    if (key === " ") holdSpace(false);
    if (key === "Shift") releaseCursor();
  });
  addEventListener("blur", () => {
    holdSpace(false);
    releaseCursor();
  });
  // A button that was clicked lets go of the focus, so that Space and Enter stay shortcuts.
  addEventListener("click", (event) => event.detail && event.target.closest("button, summary")?.blur());
}

/** Whether the control that has the focus needs the key for itself. */
function isMeantFor(control, key) {
  if (control.matches(FIELDS)) return !COMMANDS.some(({ keys }) => keys.includes(key));
  if (control.matches("select")) return key in ARROWS || ["Space", "Enter", "Backspace"].includes(key);
  return control.matches("button, summary, [type=checkbox]") && ["Space", "Enter"].includes(key);
}

function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const isLetter = /^[a-z]$/i.test(key);
  const name = isLetter ? key.toUpperCase() : (NAMES[key] ?? key);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && (isLetter || name in ARROWS) ? "Shift+" : ""}${name}`;
}
