// Splits an object into several.

import { ROW, entityOf, freeName, isGridworld, linkOf, newObject, stemOf } from "./drawing.js";
import { addObject, changeObject, withCells, withTask } from "./edits.js";
import { isFixed, isScenery, roleOf } from "./strokes.js";
import { statedTargets, withTargets } from "./targets.js";

/** The maps of cells that hang together, where `joins` says whether two adjacent cells do. */
function piecesOf({ cells }, joins) {
  const left = new Set(cells.keys());
  const pieces = [];
  for (const first of left) {
    const piece = new Set([first]);
    for (const key of piece) {
      left.delete(key);
      for (const side of [key + 1, key - 1, key + ROW, key - ROW]) {
        if (left.has(side) && joins(key, side)) piece.add(side);
      }
    }
    pieces.push(new Map(piece.values().map((key) => [key, cells.get(key)])));
  }
  return pieces;
}

/** Its single things, or its separate pieces, or else its fixed and moving parts. */
export function partsOf(drawing, object) {
  if (isGridworld(drawing)) return piecesOf(object, () => isScenery(entityOf(object).kind));
  const isLinked = (a, b) => !object.cuts.has(linkOf(a, b));
  const isAlike = (a, b) => isFixed(object.cells.get(a)) === isFixed(object.cells.get(b));
  const pieces = piecesOf(object, isLinked);
  return pieces.length > 1 ? pieces : piecesOf(object, (a, b) => isLinked(a, b) && isAlike(a, b));
}

/**
 * The largest part keeps the name, but a robot's name stays with its actuators. A part that is another kind
 * of body is named as such. In a gridworld, every part keeps the whole's place in the task.
 */
export function split(drawing, object, parts) {
  const pieces = parts.toSorted((a, b) => b.size - a.size).map((cells) => withCells(object, cells));
  const isTheRobot = object.name === (drawing.task?.robot ?? "robot");
  const heir = pieces.find((piece) => isTheRobot && roleOf(piece) === "robot") ?? pieces[0];
  let result = changeObject(drawing, object.id, heir);
  for (const piece of pieces.filter((other) => other !== heir)) {
    const stem = roleOf(piece) === roleOf(heir) ? stemOf(object) : roleOf(piece);
    result = addObject(result, newObject({ ...piece, name: freeName(result, stem) }));
  }
  if (!isGridworld(drawing)) return result;

  const added = result.objects.slice(drawing.objects.length);
  const withAdded = (name) => (name === object.name ? [name, ...added.map((part) => part.name)] : name);
  result = withTask(result, { landmarks: drawing.task?.landmarks?.flatMap(withAdded) });
  if (drawing.task?.target !== object.name) return result;
  return withTargets(result, [
    ...statedTargets(result),
    ...added.map((part) => ({ object: part, path: [] })),
  ]);
}
