// The text of a world file, for when the server is not there to check and write it.

import { ROW, endsOf, entityOf, isGridworld, linkOf, placeOf } from "./drawing.js";
import { vocabulary } from "./store.js";

// Pairs rather than an object, which would put names that are numbers first.
const record = (pairs) => `{${pairs.map(([key, text]) => `${JSON.stringify(key)}: ${text}`).join(",\n")}}`;
const stated = (fields) =>
  Object.entries(fields).flatMap(([key, value]) => (value === null ? [] : [[key, JSON.stringify(value)]]));
const all = (fields) => Object.entries(fields).map(([key, value]) => [key, JSON.stringify(value)]);

function objectText(drawing, object) {
  const { cells, cuts, bridges, entity, extras } = object;
  const ascending = (keys) => [...keys].sort((a, b) => a - b);
  const indexOf = (key) => placeOf(key)[1] * drawing.width + placeOf(key)[0];
  const keys = ascending(cells.keys());
  const sides = (key) =>
    [key - ROW, key - 1, key + 1, key + ROW].filter(
      (side) => cells.has(side) && !cuts.has(linkOf(key, side)),
    );
  const linked = new Map(keys.map((key) => [key, new Set(sides(key))]));
  for (const [a, b] of [...bridges].map(endsOf)) {
    linked.get(a).add(b);
    linked.get(b).add(a);
  }
  const typeOf = (key) =>
    isGridworld(drawing) ? vocabulary().kinds[entityOf(object).kind].cellType : cells.get(key);
  const neighbors = Object.fromEntries(
    keys.map((key) => [indexOf(key), ascending(linked.get(key)).map(indexOf)]),
  );
  return record([
    ...stated({ indices: keys.map(indexOf), types: keys.map(typeOf), neighbors, entity }),
    ...all(extras),
  ]);
}

export function worldText(drawing) {
  const { width, height, task, extras, metadata } = drawing;
  const objects = record(drawing.objects.map((object) => [object.name, objectText(drawing, object)]));
  return record([
    ...stated({ grid_width: width, grid_height: height }),
    ["objects", objects],
    ...stated({ task }),
    ...all(extras),
    ...stated({ metadata }),
  ]);
}
