// What a stroke paints.

import { state, update, vocabulary } from "./store.js";

/** An entity with its kind's defaults filled in. */
export const spelledOut = (entity) => ({ ...vocabulary().kinds[entity.kind].defaults, ...entity });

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

/** The cell types that can be painted. Slopes come only from files. */
export function materials() {
  const types = Object.entries(vocabulary().cellNames).filter(([, name]) => !/^(EMPTY|SLOPE)/.test(name));
  return types.map(([type]) => Number(type));
}
