// Paints the scenes of a running world (see scenes.py).

import { Camera } from "./camera.js";
import { entityLook } from "./looks.js";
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

/** The map, shaded where the agent cannot see. */
export function paintMap(pen, camera, { map, legend, agent, seen }) {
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
