// Edits. Each returns a new drawing, or the same one if nothing changes. The server judges the result.

import {
  ROW,
  boundsOf,
  contains,
  endsOf,
  freeName,
  keyOf,
  linkOf,
  newObject,
  placeOf,
  sheetOf,
  stemOf,
} from "./drawing.js";

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A copy of `record` with some fields changed, less those changed to undefined. */
export function withFields(record, changes) {
  return Object.fromEntries(
    Object.entries({ ...record, ...changes }).filter(([, value]) => value !== undefined),
  );
}

export function withTask(drawing, changes) {
  const task = withFields(drawing.task, changes);
  return { ...drawing, task: Object.keys(task).length ? task : null };
}

/** Changes the names in the task by `follow`, which gives undefined for one to leave out. */
function withNames(drawing, follow) {
  if (!drawing.task) return drawing;
  const { target, robot, landmarks } = drawing.task;
  const left = landmarks?.map(follow).filter((name) => name !== undefined);
  return withTask(drawing, { target: follow(target), robot: follow(robot), landmarks: left });
}

/** The task forgets an object that has gone, or the next one of that name would take its place. */
function withObjects(drawing, objects) {
  const namesOf = (list) => new Set(list.map((object) => object.name));
  const gone = namesOf(drawing.objects).difference(namesOf(objects));
  return withNames({ ...drawing, objects }, (name) => (gone.has(name) ? undefined : name));
}

/** Raises the grid's top edge, if need be, to hold the row `y`. */
const reaching = (drawing, y) => (y < drawing.height ? drawing : { ...drawing, height: y + 1 });

export const addObject = (drawing, object) => ({ ...drawing, objects: [...drawing.objects, object] });

export function removeObject(drawing, id) {
  return withObjects(
    drawing,
    drawing.objects.filter((object) => object.id !== id),
  );
}

export function changeObject(drawing, id, changes) {
  const objects = drawing.objects.map((object) =>
    object.id === id ? { ...object, ...changes, id } : object,
  );
  return { ...drawing, objects };
}

/** Renames an object, in the task too. */
export function rename(drawing, object, name) {
  return withNames(changeObject(drawing, object.id, { name }), (named) =>
    named === object.name ? name : named,
  );
}

/** An object with just some of its cells, and the links among those. */
export function withCells(object, cells) {
  const whole = (links) => new Set([...links].filter((link) => endsOf(link).every((end) => cells.has(end))));
  return { ...object, cells, cuts: whole(object.cuts), bridges: whole(object.bridges) };
}

/** Empties some cells, but for those of `sparedId`. An object goes with its last cell. */
export function erase(drawing, keys, sparedId = null) {
  const doomed = new Set(keys);
  let changed = false;
  const objects = drawing.objects.flatMap((object) => {
    if (object.id === sparedId || doomed.isDisjointFrom(object.cells)) return [object];
    changed = true;
    const cells = new Map(object.cells);
    for (const key of doomed.intersection(object.cells)) cells.delete(key);
    return cells.size ? [withCells(object, cells)] : [];
  });
  return changed ? withObjects(drawing, objects) : drawing;
}

/** Gives cells to an object, taking them from any other. */
export function paint(drawing, id, keys, type) {
  const cleared = erase(drawing, keys, id);
  const before = cleared.objects.find((object) => object.id === id).cells;
  const fresh = keys.filter((key) => before.get(key) !== type);
  if (!fresh.length) return cleared;
  const cells = new Map(before);
  for (const key of fresh) cells.set(key, type);
  const [, top] = placeOf(fresh.reduce((a, b) => Math.max(a, b)));
  return reaching(changeObject(cleared, id, { cells }), top);
}

/** Moves an object as far as the sheet allows. It pushes along a region that it would else leave. */
export function move(drawing, object, right, up) {
  const [xMin, yMin, xMax, yMax] = boundsOf(object);
  const dx = clamp(right, -xMin, drawing.width - 1 - xMax);
  const dy = clamp(up, -yMin, sheetOf(drawing).height - 1 - yMax);
  if (!dx && !dy) return drawing;
  const step = keyOf(dx, dy);
  const shifted = (links) =>
    new Set([...links].map((link) => linkOf(...endsOf(link).map((end) => end + step))));
  const region = object.entity?.region && pushed(object.entity.region, boundsOf(object), [dx, dy]);
  return changeObject(reaching(drawing, yMax + dy), object.id, {
    cells: new Map([...object.cells].map(([key, type]) => [key + step, type])),
    cuts: shifted(object.cuts),
    bridges: shifted(object.bridges),
    entity: object.entity && withFields(object.entity, { region }),
  });
}

function pushed(region, bounds, step) {
  const isInside = [0, 1].every(
    (axis) => region[axis] <= bounds[axis] && bounds[axis + 2] <= region[axis + 2],
  );
  const push = (axis) =>
    step[axis] - clamp(step[axis], region[axis] - bounds[axis], region[axis + 2] - bounds[axis + 2]);
  return isInside ? region.map((edge, at) => edge + push(at % 2)) : region;
}

/** Adds a copy of an object, last in the list: beside it if a side is free, else wherever it lands. */
export function duplicate(drawing, object) {
  const copy = newObject({ ...object, name: freeName(drawing, stemOf(object)) });
  const [xMin, yMin, xMax, yMax] = boundsOf(object);
  const [width, height] = [xMax - xMin + 1, yMax - yMin + 1];
  const offsets = [
    [width + 1, 0],
    [-width - 1, 0],
    [0, height + 1],
    [0, -height - 1],
    [width, 0],
    [-width, 0],
  ];
  const options = offsets.map(([dx, dy]) => move(addObject(drawing, copy), copy, dx, dy));
  const isClear = (option) => {
    const keys = new Set(option.objects.at(-1).cells.keys());
    return drawing.objects.every((other) => keys.isDisjointFrom(other.cells));
  };
  const placed = options.find(isClear) ?? options[0];
  return changeObject(placed, copy.id, { entity: object.entity });
}

/** Moves the right and top edges, and erases what falls outside. Regions shrink to fit. */
export function resize(drawing, width, height) {
  const fitted = (object) => {
    const region = object.entity?.region?.map((edge, at) => Math.min(edge, (at % 2 ? height : width) - 1));
    return region ? { ...object, entity: { ...object.entity, region } } : object;
  };
  const resized = { ...drawing, width, height, objects: drawing.objects.map(fitted) };
  const keys = drawing.objects.flatMap((object) => [...object.cells.keys()]);
  return erase(
    resized,
    keys.filter((key) => !contains(resized, ...placeOf(key))),
  );
}

export function setCut(drawing, object, link, isCut) {
  if (object.cuts.has(link) === isCut) return drawing;
  return changeObject(drawing, object.id, { cuts: object.cuts.symmetricDifference(new Set([link])) });
}

/** The cells that a fill reaches from `start`: the connected ones of the same object and type, or of none. */
export function flood(drawing, start) {
  const looks = new Map();
  for (const object of drawing.objects) {
    for (const [key, type] of object.cells) looks.set(key, object.id * ROW + type);
  }
  const reached = new Set([start]);
  for (const key of reached) {
    const [x, y] = placeOf(key);
    for (const side of [
      [x + 1, y],
      [x - 1, y],
      [x, y + 1],
      [x, y - 1],
    ]) {
      if (contains(drawing, ...side) && looks.get(keyOf(...side)) === looks.get(start))
        reached.add(keyOf(...side));
    }
  }
  return [...reached];
}
