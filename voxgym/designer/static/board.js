// The canvas: what it shows, and what the pointer does on it.

import { Camera } from "./camera.js";
import { contains, keyOf, objectAt } from "./drawing.js";
import { paintDrawing } from "./paint-drawing.js";
import { paintScene } from "./paint-run.js";
import { commit, state, update, watch } from "./store.js";
import { darkMode } from "./theme.js";
import { TOOLS, eraserFor, isOffered } from "./tools.js";

const [LEFT, MIDDLE, RIGHT] = [0, 1, 2];

const canvas = document.querySelector("#board");
const position = document.querySelector("#position");

export const camera = new Camera(canvas);

let point = null; // under the pointer, in cells
let drag = null; // `{follow, drawing}` while a tool is down, and `{last}` while panning
let isSpaceDown = false;
let isFitted = true; // until the user zooms or pans
let isPanned = false; // until then, the camera follows a running robot
let isDue = false;

export function fit() {
  [isFitted, isPanned] = [true, false];
  repaint();
}

export function zoomBy(factor, around) {
  isFitted = false;
  camera.zoomBy(factor, around);
  repaint();
}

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
  watch(["drawing", "selectedId", "problem", "verdict", "tool", "run"], repaint);
  watch(["opened"], fit);
  watch(["run"], () => state.run?.frame?.step === 0 && (isPanned = false));
  watch(["drawing"], () => {
    // The drag began on a drawing that an undo, or another tab, has replaced.
    drag = null;
    if (!isOffered(state.tool)) update({ tool: "paint" });
  });
  const handlers = { pointerdown, pointermove, pointerup, pointercancel: pointerup, pointerleave, wheel };
  for (const [name, handler] of Object.entries(handlers)) canvas.addEventListener(name, handler);
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
}

function repaint() {
  if (!isDue) requestAnimationFrame(paint);
  isDue = true;
}

function paint() {
  isDue = false;
  const [pen, scene] = [canvas.getContext("2d"), state.run?.frame?.scene];
  const drawing = drag?.drawing ?? state.drawing;
  if (isFitted) camera.fit(scene?.focus ? { width: scene.sight, height: scene.sight } : drawing);
  if (scene?.focus && !isPanned) camera.center = state.run.focus;
  pen.clearRect(0, 0, canvas.width, canvas.height);
  if (scene) paintScene(pen, camera, scene, drawing);
  else paintDrawing(pen, camera, drawing, state.run ? null : point);
  const cell = point?.map(Math.floor);
  const isInside = !state.run && cell && contains(drawing, ...cell);
  position.textContent = isInside
    ? `${objectAt(drawing, keyOf(...cell))?.name ?? ""}  (${cell.join(", ")})`
    : "";
}

function pointerdown(event) {
  // A field that is being typed in applies its text first.
  document.activeElement.blur();
  if (drag) return;
  canvas.setPointerCapture(event.pointerId);
  if (event.button === MIDDLE || isSpaceDown || state.run) {
    drag = { last: event };
  } else if (event.button === LEFT || event.button === RIGHT) {
    const begin = event.button === RIGHT ? eraserFor(state.tool) : TOOLS[state.tool].begin;
    drag = { follow: begin(camera.pointAt(event)) };
  }
  pointermove(event);
}

function pointermove(event) {
  if (drag?.last) {
    pan(event.clientX - drag.last.clientX, event.clientY - drag.last.clientY);
    drag.last = event;
  }
  point = camera.pointAt(event);
  if (drag?.follow) drag.drawing = drag.follow(point);
  repaint();
}

function pointerup() {
  const drawing = drag?.drawing;
  drag = null;
  if (drawing) commit(drawing);
}

function pointerleave() {
  point = null;
  repaint();
}

function pan(right, down) {
  if (right || down) [isFitted, isPanned] = [false, true];
  camera.pan(right, down);
  repaint();
}

function wheel(event) {
  event.preventDefault();
  if (event.shiftKey) pan(-event.deltaX - event.deltaY, 0);
  // A pinch arrives as a slow wheel with the control key.
  else
    zoomBy(
      Math.exp(-Math.max(-100, Math.min(event.deltaY * (event.ctrlKey ? 5 : 1), 100)) / 500),
      camera.pointAt(event),
    );
}
