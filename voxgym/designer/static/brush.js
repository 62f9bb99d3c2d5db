// What a stroke paints, and which object gets it.

import { entityOf, freeName, isGridworld, newObject, objectAt } from "./drawing.js";
import { addObject, changeObject, paint } from "./edits.js";
import { selected, state, update, vocabulary } from "./store.js";

// The server gives each cell of a gridworld the type that goes with its entity.
const ANY_TYPE = 1;
const WORDS = ["kind", "color", "state", "direction"];

/** An entity with its kind's defaults filled in. */
export const spelledOut = (entity) => ({ ...vocabulary().kinds[entity.kind].defaults, ...entity });

const looksLikeBrush = (object) =>
  WORDS.every((key) => spelledOut(entityOf(object))[key] === spelledOut(state.brush)[key]);

const isPlain = (object) => Object.keys(entityOf(object)).every((key) => WORDS.includes(key));

/** Picks a kind or a material, and a tool that paints with it. */
export function pickBrush(changes) {
  update({ ...changes, tool: ["rectangle", "fill"].includes(state.tool) ? state.tool : "paint" });
}

/** Picks a kind. The colour stays where one was chosen, so that a key follows its door. */
export function pickKind(kind) {
  const { color } = state.brush;
  const keepsColor = ["door", "key", "ball", "box"].includes(kind) && color;
  pickBrush({ brush: keepsColor ? { kind, color } : { kind } });
}

export function blankObject(drawing) {
  if (!isGridworld(drawing)) {
    const isFixed = vocabulary().cellNames[state.material] === "FIXED";
    const hasRobot = drawing.objects.some((object) => object.name === "robot");
    return newObject({ name: freeName(drawing, isFixed ? "terrain" : hasRobot ? "object" : "robot") });
  }
  const { kind, color } = state.brush;
  return newObject({ name: freeName(drawing, color ? `${color}_${kind}` : kind), entity: state.brush });
}

/** Starts a stroke at `key`. Returns the object's id, and a function from the stroke's cells to the drawing. */
export function beginStroke(key) {
  const { drawing } = state;
  const existing = isGridworld(drawing) ? gridworldOwner(drawing) : (objectAt(drawing, key) ?? selected());
  const object = existing ?? blankObject(drawing);
  let base = existing ? drawing : addObject(drawing, object);
  if (!isGridworld(drawing))
    return { id: object.id, apply: (keys) => paint(base, object.id, keys, state.material) };

  const isAgent = state.brush.kind === "agent";
  if (isAgent || !object.cells.size) {
    const entity =
      entityOf(object).kind === state.brush.kind ? { ...object.entity, ...state.brush } : state.brush;
    base = changeObject(base, object.id, { cells: new Map(), entity });
  }
  // Painting the agent moves it.
  return {
    id: object.id,
    apply: (keys) => paint(base, object.id, isAgent ? keys.slice(-1) : keys, ANY_TYPE),
  };
}

function gridworldOwner(drawing) {
  const current = selected();
  if (state.brush.kind === "agent")
    return drawing.objects.find((object) => entityOf(object).kind === "agent");
  if (current && (!current.cells.size || looksLikeBrush(current))) return current;
  return drawing.objects.find((object) => looksLikeBrush(object) && isPlain(object));
}

/** The cell types that can be painted. Slopes come only from files. */
export function materials() {
  const types = Object.entries(vocabulary().cellNames).filter(([, name]) => !/^(EMPTY|SLOPE)/.test(name));
  return types.map(([type]) => Number(type));
}
