// What the controls do to the task. Another goal or target drops a mission that spoke of the old one.

import { spelledOut } from "./brush.js";
import { entityOf } from "./drawing.js";
import { withTask } from "./edits.js";
import { commit, notify, selected, state, vocabulary } from "./store.js";
import { goalOf, needsOf, targetsOf, withGoal, withNamedTarget, withTarget } from "./targets.js";

export const setTask = (changes) => commit(withTask(state.drawing, changes));
export const nameTarget = (name) => retarget(withNamedTarget(state.drawing, name));
export const markTarget = (part, isWanted) => retarget(withTarget(state.drawing, part, isWanted));

export function setGoal(goal) {
  const drawing = withGoal(state.drawing, goal);
  if (goal === "instruction") return retarget(drawing, firstInstruction());
  const { target_kinds: kinds, has_default: hasDefault } = needsOf(drawing);
  const needsOne = !hasDefault && !targetsOf(drawing).length;
  retarget(needsOne ? withNamedTarget(drawing, likeliest(kinds)?.name) : drawing);
}

/** The object of these kinds that the user most likely has in mind: the selected one, or else the newest. */
function likeliest(kinds) {
  return [...state.drawing.objects, selected()].findLast(
    (object) => object && kinds.includes(entityOf(object).kind),
  );
}

/** The mission if it sets out as an instruction, and else one that this world can follow. */
function firstInstruction() {
  const [{ nouns, colors }, mission] = [vocabulary().grammar, state.drawing.task?.mission];
  if (Object.keys(nouns).some((verb) => mission?.toLowerCase().startsWith(verb))) return mission;
  const thing = likeliest(nouns["go to"]);
  const { kind, color } = thing ? spelledOut(thing.entity) : { kind: "ball" };
  return `go to the ${colors.includes(color) ? `${color} ` : ""}${kind}`;
}

const aimOf = (drawing) =>
  [goalOf(drawing), ...targetsOf(drawing).map(({ object, path }) => [object.id, path])].join();

function retarget(drawing, mission = undefined) {
  if (aimOf(drawing) === aimOf(state.drawing)) return commit(drawing);
  const old = state.drawing.task?.mission;
  commit(withTask(drawing, { mission }));
  if (old === undefined || old === mission) return;
  const action = { label: "Keep the old one", run: () => setTask({ mission: old }) };
  const holds = () => state.drawing.task?.mission === mission;
  notify(`The mission now follows the goal. It was “${old}”.`, { action, holds });
}
