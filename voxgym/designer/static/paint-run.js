// Paints the scenes of a running world (see scenes.py).

import { Camera } from "./camera.js";
import { derived, placeOf } from "./drawing.js";
import { entityLook, materialLook } from "./looks.js";
import { paintRulers } from "./paint-drawing.js";
import { vocabulary } from "./store.js";
import { colors } from "./theme.js";
import { Tiles } from "./tiles.js";

/** Rows of codes as tiles, with the agent at `pose`. */
function tilesOf(rows, legend, pose) {
  const tiles = new Tiles(rows[0].length, rows.length);
  const numbers = [];
  for (const [code, entity] of Object.entries(legend)) numbers[code] = tiles.addLook(entityLook(entity));
  rows.forEach((row, y) => row.forEach((code, x) => tiles.set(x, y, numbers[code] ?? 0)));
  const agent = { kind: "agent", direction: pose.direction, on: pose.on };
  tiles.set(pose.x, pose.y, tiles.addLook(entityLook(agent)));
  return tiles;
}

export function paintScene(pen, camera, scene, drawing) {
  if (scene.quads) paintVoxels(pen, camera, scene, drawing);
  else paintMap(pen, camera, scene);
}

const terrainByTheme = derived(() =>
  derived((drawing) => {
    const tiles = new Tiles(drawing.width, drawing.height);
    const look = tiles.addLook({ color: colors().FIXED, fill: colors().FIXED });
    for (const { cells } of drawing.objects) {
      cells.forEach(
        (type, key) => vocabulary().cellNames[type] === "FIXED" && tiles.set(...placeOf(key), look),
      );
    }
    return tiles;
  }),
);

function paintVoxels(pen, camera, { quads, types, brightness }, drawing) {
  // The ground plane, which goes on past the drawing.
  pen.fillStyle = colors().line;
  pen.fillRect(0, camera.y(0), pen.canvas.width, Math.max(0, pen.canvas.height - camera.y(0)));
  terrainByTheme(colors())(drawing).paint(pen, camera);
  Object.assign(pen, { strokeStyle: "#10131a99", lineWidth: camera.size / 28, lineJoin: "round" });
  quads.forEach((corners, at) => {
    pen.beginPath();
    for (const [x, y] of corners) pen.lineTo(camera.x(x), camera.y(y));
    pen.closePath();
    const change = brightness[at] - 1;
    for (const style of [
      materialLook(types[at]).color,
      `rgb(${change > 0 ? "255 255 255" : "0 0 0"} / ${Math.abs(change)})`,
    ]) {
      pen.fillStyle = style;
      pen.fill();
    }
    pen.stroke();
  });
  paintRulers(pen, camera, drawing);
}

/** The map, shaded where the agent cannot see. */
function paintMap(pen, camera, { map, legend, agent, seen }) {
  const tiles = tilesOf(map, legend, { ...agent, on: legend[map[agent.y][agent.x]] });
  tiles.paint(pen, camera);
  const shade = new Path2D();
  shade.rect(...camera.rect(0, 0, tiles.width, tiles.height));
  for (const [x, y] of seen) shade.rect(...camera.rect(x, y));
  pen.fillStyle = colors().shade;
  pen.fill(shade, "evenodd");
}

/** What the agent observes, over the whole of a canvas. It stands at bottom centre, and looks up. */
export function paintView(canvas, { view, legend, unseen }) {
  const [pen, camera, side] = [canvas.getContext("2d"), new Camera(canvas), view.length];
  canvas.width = canvas.height = Math.round((canvas.clientWidth * devicePixelRatio) / side) * side;
  camera.fit({ width: side, height: side }, 0);
  tilesOf(view, legend, { x: (side - 1) / 2, y: 0, direction: "north" }).paint(pen, camera);
  pen.fillStyle = colors().shade;
  view.forEach((row, y) => row.forEach((code, x) => code === unseen && pen.fillRect(...camera.rect(x, y))));
}
