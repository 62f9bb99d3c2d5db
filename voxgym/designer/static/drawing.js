// A drawing in memory, and as the server and the drafts hold it (see drawings.py). Positions are y-up.

// Wider than any world, so that a step sideways never wraps.
export const ROW = 8192;
const HEADROOM = 6; // rows above a voxel world's highest cell

export const keyOf = (x, y) => y * ROW + x;
export const placeOf = (key) => [key % ROW, Math.floor(key / ROW)];
export const linkOf = (a, b) => Math.min(a, b) * ROW * ROW + Math.max(a, b);
export const endsOf = (link) => [Math.floor(link / (ROW * ROW)), link % (ROW * ROW)];

export const isGridworld = (drawing) => drawing.family === "gridworld";
export const contains = (drawing, x, y) => x >= 0 && y >= 0 && x < drawing.width && y < drawing.height;
export const objectAt = (drawing, key) => drawing.objects.findLast((object) => object.cells.has(key));
export const entityOf = (object) => object.entity ?? { kind: "wall" };

/** Caches what `derive` makes of an immutable value, for as long as the value lives. */
export function derived(derive) {
  const cache = new WeakMap();
  return (value) => cache.get(value) ?? cache.set(value, derive(value)).get(value);
}

/** The cells that can be painted. A voxel world has sky above its grid, which grows to hold what is put there. */
export const sheetOf = derived((drawing) => {
  const { width, height, objects } = drawing;
  if (isGridworld(drawing)) return { width, height };
  const roofs = objects.map((object) => boundsOf(object)[3] + 1 + HEADROOM);
  return { width, height: roofs.reduce((a, b) => Math.max(a, b), height) };
});

let lastId = 0;

export const newId = () => ++lastId;

/** `cells` maps keys to types. The id follows an object through its edits, and is not saved. */
export function newObject(fields, id = newId()) {
  const empty = { cells: new Map(), cuts: new Set(), bridges: new Set(), entity: null, extras: {} };
  return { ...empty, ...fields, id };
}

export const stemOf = (object) => object.name.replace(/_\d+$/, "");

export function freeName(drawing, stem) {
  const taken = new Set(drawing.objects.map((object) => object.name));
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`;
  return name;
}

/** `[xMin, yMin, xMax, yMax]` of an object. */
export const boundsOf = derived((object) => {
  let bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const key of object.cells.keys()) {
    const [x, y] = placeOf(key);
    bounds = [Math.min(bounds[0], x), Math.min(bounds[1], y), Math.max(bounds[2], x), Math.max(bounds[3], y)];
  }
  return bounds;
});

export function unpackObject({ cells, cuts, bridges, ...rest }) {
  const links = (rows) => new Set(rows.map(([x, y, toX, toY]) => linkOf(keyOf(x, y), keyOf(toX, toY))));
  const types = new Map(cells.map(([x, y, type]) => [keyOf(x, y), type]));
  return newObject({ ...rest, cells: types, cuts: links(cuts), bridges: links(bridges) });
}

export const packObject = derived(({ name, cells, cuts, bridges, entity, extras }) => {
  const rows = (links) => [...links].map((link) => endsOf(link).flatMap(placeOf));
  const triples = [...cells].map(([key, type]) => [...placeOf(key), type]);
  return { name, cells: triples, cuts: rows(cuts), bridges: rows(bridges), entity, extras };
});

const hasCells = (object) => object.cells.length > 0; // A stored draft may hold an object that has none.

export const unpack = (data) => ({ ...data, objects: data.objects.filter(hasCells).map(unpackObject) });
export const pack = (drawing) => ({ ...drawing, objects: drawing.objects.map(packObject) });
