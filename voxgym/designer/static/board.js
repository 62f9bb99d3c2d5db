// The canvas: what it shows, and what the pointer or the keyboard's cursor does on it.

import { Camera } from "./camera.js";
import { contains, keyOf, objectAt, sheetOf } from "./drawing.js";
import { paintDrawing } from "./paint-drawing.js";
import { paintScene } from "./paint-run.js";
import { commit, state, update, watch } from "./store.js";
import { darkMode } from "./theme.js";
import { TOOLS, eraserFor, isOffered } from "./tools.js";

const [LEFT, MIDDLE, RIGHT] = [0, 1, 2];

const canvas = document.querySelector("#board");
const position = document.querySelector("#position");

export const camera = new Camera(canvas);

let point = null; // under the pointer or the keyboard's cursor, in cells
let drag = null; // `{follow, drawing}` while a tool is down, and `{last}` while panning
let isSpaceDown = false;
let isFitted = true; // until the user zooms or pans
let isPanned = false; // until then, the camera follows a running robot
let isDue = false;
let drawingView = null; // what to go back to after a run

export function fit() {
  [isFitted, isPanned] = [true, false];
  repaint();
}

export function zoomBy(factor, around) {
  isFitted = false;
  camera.zoomBy(factor, around);
  repaint();
}

export function pan(right, down) {
  if (right || down) [isFitted, isPanned] = [false, true];
  camera.pan(right, down);
  repaint();
}

export function reveal(bounds) {
  if (!isFitted) camera.reveal(bounds);
  repaint();
}

export const focusBoard = () => canvas.focus();

/** Moves the cursor by a cell. While `isDragging`, it drags the tool along until `releaseCursor`. */
export function moveCursor(right, up, isDragging) {
  const { width, height } = sheetOf(state.drawing);
  const middle = (at, length) => Math.min(Math.max(Math.floor(at), 0), length - 1) + 0.5;
  const inSheet = ([x, y]) => [middle(x, width), middle(y, height)];
  const from = inSheet(point ?? camera.center);
  point = inSheet([from[0] + right, from[1] + up]);
  if (isDragging) drag ??= { follow: TOOLS[state.tool].begin(from, false), isByKeys: true };
  // It stops at the edge between the cells too, which is where a link lies.
  const edge = from.map((at, axis) => at + 0.45 * (point[axis] - at));
  if (drag?.isByKeys) for (const at of [edge, point]) drag.drawing = drag.follow(at);
  reveal([...point, ...point].map(Math.floor));
}

/** A cursor that is not in sight yet only appears. */
export function clickCursor() {
  moveCursor(0, 0, point !== null);
  releaseCursor();
}

export const releaseCursor = () => drag?.isByKeys && release();

export function holdSpace(isDown) {
  isSpaceDown = isDown;
  canvas.classList.toggle("panning", isDown);
}

export function startBoard() {
  new ResizeObserver(() => {
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    paint();
  }).observe(canvas);
  darkMode.addEventListener("change", repaint);
  watch(["drawing", "selectedId", "problem", "verdict", "reading", "tool", "run"], repaint);
  watch(["run"], followRun);
  watch(["drawing"], () => {
    // The drag began on a drawing that an undo, or another tab, has replaced.
    drag = null;
    if (!isOffered(state.tool)) update({ tool: "paint" });
  });
  const handlers = {
    pointerdown,
    pointermove,
    pointerup: release,
    pointercancel: release,
    pointerleave,
    wheel,
  };
  for (const [name, handler] of Object.entries(handlers)) canvas.addEventListener(name, handler);
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
}

function followRun() {
  if (state.run && !state.run.frame) {
    drawingView ??= { isFitted, zoom: camera.zoom, center: camera.center };
    isPanned = false;
    // The button that started the run would take Space and Enter for itself.
    focusBoard();
  } else if (!state.run && drawingView) {
    ({ isFitted, zoom: camera.zoom, center: camera.center } = drawingView);
    drawingView = null;
  }
}

function repaint() {
  if (!isDue) requestAnimationFrame(paint);
  isDue = true;
}

function paint() {
  isDue = false;
  const [pen, scene] = [canvas.getContext("2d"), state.run?.frame?.scene];
  const [drawing, sheet] = [drag?.drawing ?? state.drawing, sheetOf(state.drawing)];
  if (isFitted) camera.fit(scene?.focus ? { width: scene.sight, height: scene.sight } : sheet);
  if (scene?.focus && !isPanned) camera.center = state.run.focus;
  pen.clearRect(0, 0, canvas.width, canvas.height);
  if (scene) paintScene(pen, camera, scene, drawing);
  else paintDrawing(pen, camera, drawing, sheet, state.run ? null : point);
  const cell = point?.map(Math.floor);
  const isInside = !state.run && cell && contains(sheet, ...cell);
  position.textContent = isInside
    ? `${objectAt(drawing, keyOf(...cell))?.name ?? ""}  (${cell.join(", ")})`
    : "";
}

function pointerdown(event) {
  // A field that is being typed in applies its text first.
  focusBoard();
  if (drag) return;
  canvas.setPointerCapture(event.pointerId);
  if (event.button === MIDDLE || isSpaceDown || state.run) {
    drag = { last: event };
  } else if (event.button === LEFT || event.button === RIGHT) {
    const begin = event.button === RIGHT ? eraserFor(state.tool) : TOOLS[state.tool].begin;
    drag = { follow: begin(camera.pointAt(event), event.shiftKey) };
  }
  pointermove(event);
}

function pointermove(event) {
  if (drag?.isByKeys) return;
  if (drag?.last) {
    pan(event.clientX - drag.last.clientX, event.clientY - drag.last.clientY);
    drag.last = event;
  }
  point = camera.pointAt(event);
  if (drag?.follow) drag.drawing = drag.follow(point);
  repaint();
}

function release() {
  const drawing = drag?.drawing;
  drag = null;
  if (!drawing) return;
  // A sheet that grows must not move the view from under the pointer.
  if (sheetOf(drawing).height !== sheetOf(state.drawing).height) isFitted = false;
  commit(drawing);
}

function pointerleave() {
  if (!drag) point = null;
  repaint();
}

function wheel(event) {
  event.preventDefault();
  if (event.shiftKey) pan(-event.deltaX - event.deltaY, 0);
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(-event.deltaX, 0);
  // A pinch arrives as a slow wheel with the control key.
  else
    zoomBy(
      Math.exp(-Math.max(-100, Math.min(event.deltaY * (event.ctrlKey ? 5 : 1), 100)) / 500),
      camera.pointAt(event),
    );
}
