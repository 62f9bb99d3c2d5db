// Paints the drawing, and over it the links, regions, targets, selection and faults.

import { ROW, contains, derived, endsOf, entityOf, isGridworld, keyOf, placeOf } from "./drawing.js";
import { entityLook, materialLook } from "./looks.js";
import { state } from "./store.js";
import { targetsOf } from "./targets.js";
import { colors } from "./theme.js";
import { Tiles } from "./tiles.js";
import { linkNear } from "./tools.js";

const SMALLEST_OUTLINED = 10;

const tilesByTheme = derived(() =>
  derived((drawing) => {
    const tiles = new Tiles(drawing.width, drawing.height);
    const materials = [];
    for (const object of drawing.objects) {
      const entity = isGridworld(drawing) && tiles.addLook(entityLook(entityOf(object)));
      object.cells.forEach((type, key) => {
        const look = entity || (materials[type] ??= tiles.addLook(materialLook(type)));
        tiles.set(key % ROW, Math.floor(key / ROW), look);
      });
    }
    return tiles;
  }),
);

/** The edges of a set or map of cells, in cells. */
const outlineOf = derived((cells) => {
  const path = new Path2D();
  const edge = (x, y, toX, toY) => (path.moveTo(x, y), path.lineTo(toX, toY));
  for (const key of cells.keys()) {
    const [x, y] = placeOf(key);
    if (!cells.has(key - 1)) edge(x, y, x, y + 1);
    if (!cells.has(key + 1)) edge(x + 1, y, x + 1, y + 1);
    if (!cells.has(key - ROW)) edge(x, y, x + 1, y);
    if (!cells.has(key + ROW)) edge(x, y + 1, x + 1, y + 1);
  }
  return path;
});

const lastKeyOf = derived((cells) => cells.keys().reduce((a, b) => Math.max(a, b)));

const faultyCells = derived(({ cells }) => {
  const [keys, area] = [new Set(cells.map(([x, y]) => keyOf(x, y))), new Path2D()];
  // One rectangle for each run of cells in a row, since a whole robot may be at fault.
  for (const key of keys) {
    if (keys.has(key - 1)) continue;
    let length = 1;
    while (keys.has(key + length)) length++;
    area.rect(...placeOf(key), length, 1);
  }
  return { keys, area };
});

/** `sheet` is what can be painted, and `point` is where the pointer is, in cells, or null. */
export function paintDrawing(pen, camera, drawing, sheet, point) {
  const palette = colors();
  if (sheet.height > drawing.height) paintSky(pen, camera, drawing, sheet);
  tilesByTheme(palette)(drawing).paint(pen, camera);

  const pixel = devicePixelRatio / camera.size;
  const stroke = (path, style, pixels, dashes = []) => {
    Object.assign(pen, {
      strokeStyle: style,
      lineWidth: pixels * pixel,
      lineCap: dashes.length ? "butt" : "square",
    });
    pen.setLineDash(dashes.map((dash) => dash * pixel));
    pen.stroke(path);
  };
  pen.save();
  pen.transform(camera.size, 0, 0, -camera.size, camera.x(0), camera.y(0));
  const chosen = drawing.objects.find((object) => object.id === state.selectedId);
  for (const object of drawing.objects) {
    if (object.entity?.region) paintRegion(pen, stroke, object, object === chosen);
    if (isGridworld(drawing) || camera.size < SMALLEST_OUTLINED) continue;
    stroke(outlineOf(object.cells), `${palette.ink}70`, 1);
  }
  if (chosen) stroke(outlineOf(chosen.cells), palette.accent, camera.size < SMALLEST_OUTLINED ? 1 : 2);
  if (!isGridworld(drawing)) drawing.objects.forEach((object) => paintLinks(stroke, object, pixel));
  paintTargets(pen, stroke, drawing, pixel);
  for (const fault of [state.problem ?? state.verdict, ...(state.verdict?.warnings ?? [])].filter(Boolean)) {
    const [color, { area, keys }] = [state.problem ? palette.danger : palette.warning, faultyCells(fault)];
    pen.fillStyle = `${color}50`;
    pen.fill(area);
    stroke(outlineOf(keys), color, 2);
  }
  if (point && contains(sheet, ...point.map(Math.floor))) paintPointer(pen, stroke, drawing, point);
  pen.restore();
  paintMarkers(pen, camera, drawing);
  paintRulers(pen, camera, sheet);
}

function paintSky(pen, camera, { width, height }, sheet) {
  const rect = camera.rect(0, height, width, sheet.height - height);
  pen.save();
  Object.assign(pen, {
    fillStyle: `${colors().paper}80`,
    strokeStyle: colors().edge,
    lineWidth: devicePixelRatio,
  });
  pen.setLineDash([4 * devicePixelRatio]);
  pen.fillRect(...rect);
  pen.strokeRect(...rect);
  pen.restore();
}

/** A bull's-eye in the corner of each cell that the goal or the instruction is about. */
function paintTargets(pen, stroke, drawing, pixel) {
  const placesOf = ({ object }) =>
    isGridworld(drawing) ? [...object.cells.keys()].map(placeOf) : [placeOf(lastKeyOf(object.cells))];
  const radius = Math.max(0.15, 4 * pixel);
  const [outer, inner] = [new Path2D(), new Path2D()];
  for (const [x, y] of [...targetsOf(drawing).flatMap(placesOf), ...(state.reading.named ?? [])]) {
    for (const [path, size] of [
      [outer, radius],
      [inner, 0.45 * radius],
    ]) {
      path.moveTo(x + 0.8 + size, y + 0.8);
      path.arc(x + 0.8, y + 0.8, size, 0, 2 * Math.PI);
    }
  }
  pen.fillStyle = colors().paper;
  pen.fill(outer);
  stroke(outer, colors().accent, 1.5);
  pen.fillStyle = colors().accent;
  pen.fill(inner);
}

function paintRegion(pen, stroke, object, isChosen) {
  const [xMin, yMin, xMax, yMax] = object.entity.region;
  const { color } = entityLook(object.entity);
  const path = new Path2D();
  path.roundRect(xMin + 0.06, yMin + 0.06, xMax - xMin + 0.88, yMax - yMin + 0.88, 0.12);
  pen.fillStyle = color + (isChosen ? "22" : "09");
  pen.fill(path);
  stroke(path, isChosen ? color : `${color}80`, isChosen ? 2 : 1, [6, 5]);
}

/** The edge that two adjacent cells share. */
function sharedEdge(link) {
  const [first, second] = endsOf(link);
  const [x, y] = placeOf(second);
  return second - first === 1 ? `M${x} ${y + 0.12}v.76` : `M${x + 0.12} ${y}h.76`;
}

function paintLinks(stroke, { cuts, bridges }, pixel) {
  const middle = (key) => placeOf(key).map((at) => at + 0.5);
  if (cuts.size) {
    const path = new Path2D([...cuts].map(sharedEdge).join(""));
    stroke(path, colors().paper, Math.min(7, 0.3 / pixel));
    stroke(path, colors().danger, Math.min(2, 0.15 / pixel));
  }
  for (const link of bridges)
    stroke(new Path2D(`M${endsOf(link).map(middle).join("L")}`), colors().accent, 2, [4, 3]);
}

function paintPointer(pen, stroke, drawing, point) {
  const [x, y] = point.map(Math.floor);
  if (state.tool === "links") {
    const near = linkNear(drawing, point);
    if (near) return stroke(new Path2D(sharedEdge(near.link)), `${colors().accent}b0`, 5);
  }
  pen.fillStyle = `${colors().accent}38`;
  pen.fillRect(x, y, 1, 1);
}

function useFont(pen, weight, style, textAlign) {
  const font = `${weight} ${11 * devicePixelRatio}px ${getComputedStyle(document.body).fontFamily}`;
  Object.assign(pen, { font, fillStyle: style, textAlign, textBaseline: "middle" });
}

/** They run along the grid's edges, or along the canvas's once those are out of sight. */
export function paintRulers(pen, camera, drawing) {
  const gap = 13 * devicePixelRatio;
  const every = [1, 2, 5, 10, 20, 50, 100, 200].find((cells) => cells * camera.size >= 2.2 * gap) ?? 500;
  const [xMin, yMin, xEnd, yEnd] = camera.visible(drawing);
  const first = (at) => Math.ceil(at / every) * every;
  const { width, height } = pen.canvas;
  const [left, bottom] = [Math.max(camera.x(0), 2.6 * gap), Math.min(camera.y(0), height - 2 * gap)];
  pen.fillStyle = `${colors().paper}e0`;
  if (left > camera.x(0)) pen.fillRect(0, 0, left, height);
  if (bottom < camera.y(0)) pen.fillRect(0, bottom, width, height);
  useFont(pen, 400, colors().ruler, "center");
  for (let x = first(xMin); x < xEnd; x += every) {
    if (camera.x(x + 0.5) > left) pen.fillText(x, camera.x(x + 0.5), bottom + gap);
  }
  pen.textAlign = "right";
  for (let y = first(yMin); y < yEnd; y += every) {
    if (camera.y(y + 0.5) < bottom) pen.fillText(y, left - gap / 1.6, camera.y(y + 0.5));
  }
}

/** The metadata's places, which are only notes. */
function paintMarkers(pen, camera, { metadata }) {
  for (const name of ["spawn", "target"]) {
    const [x, y] = ["x", "y"].map((axis) => Number(JSON.stringify(metadata?.[name]?.[axis])));
    if (Number.isNaN(x + y)) continue;
    const [middleX, middleY, unit] = [camera.x(x + 0.5), camera.y(y + 0.5), devicePixelRatio];
    pen.fillStyle = colors().accent;
    pen.beginPath();
    pen.roundRect(middleX - 23 * unit, middleY - 9 * unit, 46 * unit, 18 * unit, 9 * unit);
    pen.fill();
    useFont(pen, 600, colors().paper, "center");
    pen.fillText(name, middleX, middleY);
  }
}
