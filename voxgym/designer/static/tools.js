// What each tool does with a drag. A tool takes the first point, in cells, and whether Shift is down. It
// returns a function from each point of the drag to the drawing so far.

import { contains, entityOf, keyOf, linkOf, objectAt, sheetOf } from "./drawing.js";
import { changeObject, erase, flood, move, setCut } from "./edits.js";
import { notify, selected, state, update } from "./store.js";
import { beginStroke } from "./strokes.js";

export const TOOLS = {
  select: {
    label: "Move",
    key: "V",
    hint: "Click an object to select it, and drag to move it.",
    begin: select,
  },
  paint: {
    label: "Paint",
    key: "B",
    hint: "Drag to paint. The right button erases.",
    begin: painting(trail),
  },
  rectangle: { label: "Rectangle", key: "R", hint: "Drag to paint a block.", begin: painting(block) },
  fill: { label: "Fill", key: "F", hint: "Click to fill an area.", begin: painting(area) },
  erase: { label: "Erase", key: "E", hint: "Drag to erase.", begin: erasing(trail) },
  links: {
    label: "Links",
    key: "L",
    hint: "Click the edge between two cells of an object to cut or restore their link.",
    family: "voxel",
    begin: links,
  },
  region: {
    label: "Region",
    key: "G",
    hint: "Drag the area in which each reset places the selected object.",
    family: "gridworld",
    begin: region,
  },
};

/** What the right button does instead. */
export const eraserFor = (tool) => erasing({ rectangle: block, fill: area }[tool] ?? trail);

export const isOffered = (tool) => (TOOLS[tool].family ?? state.drawing.family) === state.drawing.family;

const cellOf = (point) => point.map(Math.floor);

function painting(shape) {
  return (start, toSelected) => {
    const [stroke, keysUpTo] = [beginStroke(keyOf(...cellOf(start)), toSelected), shape(start)];
    return (point) => {
      const keys = keysUpTo(point);
      if (!keys.length) return state.drawing;
      const { id, drawing } = stroke(keys);
      update({ selectedId: id });
      return drawing;
    };
  };
}

function erasing(shape) {
  return (start) => {
    const keysUpTo = shape(start);
    return (point) => erase(state.drawing, keysUpTo(point));
  };
}

/** Every cell that the pointer crosses, however fast it moves. */
function trail(start) {
  const keys = [];
  let [lastX, lastY] = cellOf(start);
  return (point) => {
    const [toX, toY] = cellOf(point);
    const steps = Math.max(Math.abs(toX - lastX), Math.abs(toY - lastY), 1);
    for (let step = 0; step <= steps; step++) {
      const x = Math.round(lastX + ((toX - lastX) * step) / steps);
      const y = Math.round(lastY + ((toY - lastY) * step) / steps);
      if (contains(sheetOf(state.drawing), x, y)) keys.push(keyOf(x, y));
    }
    [lastX, lastY] = [toX, toY];
    return keys;
  };
}

/** The part of the grid between two points, as `[xMin, yMin, xMax, yMax]`. It may be inside out. */
function span(start, end) {
  const [[x, y], [toX, toY], { width, height }] = [cellOf(start), cellOf(end), sheetOf(state.drawing)];
  return [
    Math.max(Math.min(x, toX), 0),
    Math.max(Math.min(y, toY), 0),
    Math.min(Math.max(x, toX), width - 1),
    Math.min(Math.max(y, toY), height - 1),
  ];
}

function block(start) {
  return (point) => {
    const [xMin, yMin, xMax, yMax] = span(start, point);
    const keys = [];
    for (let y = yMin; y <= yMax; y++) for (let x = xMin; x <= xMax; x++) keys.push(keyOf(x, y));
    return keys;
  };
}

function area(start) {
  const cell = cellOf(start);
  const keys = contains(state.drawing, ...cell) ? flood(state.drawing, keyOf(...cell)) : [];
  return () => keys;
}

function select(start) {
  const [x, y] = cellOf(start);
  const object = selected()?.cells.has(keyOf(x, y)) ? selected() : objectAt(state.drawing, keyOf(x, y));
  update({ selectedId: object?.id ?? null });
  return (point) => {
    const [toX, toY] = cellOf(point);
    return object ? move(state.drawing, object, toX - x, toY - y) : state.drawing;
  };
}

function region(start) {
  const object = selected();
  if (!object) notify("Select the object to place at random first.");
  return (point) => {
    const bounds = span(start, point);
    if (!object || bounds[0] > bounds[2] || bounds[1] > bounds[3]) return state.drawing;
    return changeObject(state.drawing, object.id, { entity: { ...entityOf(object), region: bounds } });
  };
}

/** The link across the edge nearest to a point, if both sides belong to one object. */
export function linkNear(drawing, point) {
  const [x, y] = cellOf(point);
  const [right, up] = [point[0] - x - 0.5, point[1] - y - 0.5];
  // Near a corner or the centre, the pointer could mean any of four links.
  if (Math.min(Math.abs(right), Math.abs(up)) > 0.25 || Math.hypot(right, up) < 0.1) return null;
  const other = Math.abs(right) > Math.abs(up) ? keyOf(x + Math.sign(right), y) : keyOf(x, y + Math.sign(up));
  const object = objectAt(drawing, keyOf(x, y));
  return object?.cells.has(other) ? { object, link: linkOf(keyOf(x, y), other) } : null;
}

/** The first link that a drag meets decides whether it cuts or restores. */
function links() {
  let { drawing } = state;
  let cutting;
  return (point) => {
    const near = linkNear(drawing, point);
    if (near)
      drawing = setCut(drawing, near.object, near.link, (cutting ??= !near.object.cuts.has(near.link)));
    return drawing;
  };
}
