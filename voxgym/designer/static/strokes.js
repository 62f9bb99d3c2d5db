// Which object a stroke goes to.

import { spelledOut } from "./brush.js";
import {
  ROW,
  boundsOf,
  derived,
  entityOf,
  freeName,
  isGridworld,
  newObject,
  objectAt,
  placeOf,
} from "./drawing.js";
import { addObject, changeObject, paint } from "./edits.js";
import { selected, state, vocabulary } from "./store.js";
import { holdsTarget } from "./targets.js";

// The server gives each cell of a gridworld the type that goes with its entity.
const ANY_TYPE = 1;
const WORDS = ["kind", "color", "state", "direction"];

/** Whether a kind comes in stretches, where the others come one by one. */
export const isScenery = (kind) => ["wall", "floor", "lava"].includes(kind);
export const isFixed = (type) => /^(FIXED|SLOPE)/.test(vocabulary().cellNames[type]);

/** Whether New object has asked for an object that no stroke has begun yet. */
export const isStarting = () =>
  state.selectedId !== null && state.selectedId === state.startedId && !selected();

/**
 * Starts a stroke at `key`, which `toSelected` gives to the selected object whatever it would else go to.
 * Returns a function from the stroke's cells to the drawing and the id of the object that got them.
 */
export function beginStroke(key, toSelected) {
  const { drawing, brush, material } = state;
  const [inGrid, chosen, startsNew] = [isGridworld(drawing), selected(), isStarting()];
  const blank = blankObject(drawing, startsNew ? state.startedId : undefined);
  const isAgent = inGrid && brush.kind === "agent";
  const ownerOf = (keys) => {
    if (isAgent) return drawing.objects.find((object) => entityOf(object).kind === "agent");
    if (startsNew) return undefined;
    if (toSelected && chosen && (!inGrid || looksLikeBrush(chosen))) return chosen;
    return inGrid ? gridworldOwner(drawing, key, chosen) : voxelOwner(drawing, key, keys, chosen);
  };
  return (keys) => {
    const owner = ownerOf(keys);
    const { id, entity } = owner ?? blank;
    const base = owner ? drawing : addObject(drawing, blank);
    if (!isAgent) return { id, drawing: paint(base, id, keys, inGrid ? ANY_TYPE : material) };
    // Painting the agent moves it.
    const lifted = changeObject(base, id, { cells: new Map(), entity: { ...entity, ...brush } });
    return { id, drawing: paint(lifted, id, keys.slice(-1), ANY_TYPE) };
  };
}

function blankObject(drawing, id) {
  const { kind, color } = state.brush;
  if (isGridworld(drawing))
    return newObject({ name: freeName(drawing, color ? `${color}_${kind}` : kind), entity: state.brush }, id);
  const hasRobot = drawing.objects.some((object) => object.name === "robot" || isRobot(object));
  return newObject(
    { name: freeName(drawing, isFixed(state.material) ? "terrain" : hasRobot ? "object" : "robot") },
    id,
  );
}

const looksLikeBrush = (object) =>
  WORDS.every((key) => spelledOut(entityOf(object))[key] === spelledOut(state.brush)[key]);

function gridworldOwner(drawing, key, chosen) {
  // A stroke must not make more targets or landmarks, nor more that is placed at random.
  const isPlain = (object) =>
    Object.keys(entityOf(object)).every((field) => WORDS.includes(field)) &&
    !holdsTarget(drawing, object) &&
    !drawing.task?.landmarks?.includes(object.name);
  const plain = isScenery(state.brush.kind)
    ? [chosen, ...drawing.objects].filter(Boolean).filter(isPlain)
    : [];
  return [objectAt(drawing, key), ...plain].find((object) => object && looksLikeBrush(object));
}

const typesOf = derived((object) => [...new Set(object.cells.values())]);
const isRobot = (object) => roleOf(object) === "robot";

/** What an object of a voxel world is, going by its cells. */
export function roleOf(object) {
  if (typesOf(object).some(isFixed)) return "terrain";
  return typesOf(object).some((type) => vocabulary().actuators.includes(type)) ? "robot" : "object";
}

/** Fixed and moving cells never join by themselves, since that would weld a robot to the ground. */
function voxelOwner(drawing, key, keys, chosen) {
  const paintsFixed = isFixed(state.material);
  const suits = (object) => object && typesOf(object).every((type) => isFixed(type) === paintsFixed);
  if (suits(chosen) && chosen.id === state.startedId) return chosen;
  const under = objectAt(drawing, key);
  if (under && isFixed(under.cells.get(key)) === paintsFixed) return under;
  const joinable = [chosen, ...drawing.objects.filter((object) => paintsFixed || isRobot(object))].filter(
    suits,
  );
  // A body is often drawn in parts that meet later, and a terrain's platforms never meet.
  return (
    joinable.find((object) => touches(object, keys)) ?? (!paintsFixed && suits(chosen) ? chosen : undefined)
  );
}

function touches(object, keys) {
  const [xMin, yMin, xMax, yMax] = boundsOf(object);
  return keys.some((key) => {
    const [x, y] = placeOf(key);
    const isNear = x >= xMin - 1 && x <= xMax + 1 && y >= yMin - 1 && y <= yMax + 1;
    return isNear && [0, 1, -1, ROW, -ROW].some((step) => object.cells.has(key + step));
  });
}
