// What a gridworld's goal is about. A file can say so in three ways: by `task.target`, by `entity.target`, or
// by leaving it to the goal squares. The page reads all three as one set, and writes the plainest that fits.

import { derived, entityOf, isGridworld } from "./drawing.js";
import { withFields, withTask } from "./edits.js";
import { vocabulary } from "./store.js";

const NESTED = ["contains", "carrying", "on"];

export const goalOf = (drawing) => drawing.task?.goal ?? Object.keys(vocabulary().gridGoals)[0];
export const needsOf = (drawing) => vocabulary().gridGoals[goalOf(drawing)];

/** `{object, entity, path}` for an object and all that it holds. `path` lists the keys that lead inward. */
function partsOf(object, entity = entityOf(object), path = []) {
  const inner = NESTED.filter((key) => entity[key]);
  return [{ object, entity, path }, ...inner.flatMap((key) => partsOf(object, entity[key], [...path, key]))];
}

const allParts = derived((drawing) => drawing.objects.flatMap((object) => partsOf(object)));
const isSamePart = (a, b) => a.object.id === b.object.id && a.path.join() === b.path.join();
const goalSquares = (drawing) =>
  needsOf(drawing).has_default ? allParts(drawing).filter(({ entity }) => entity.kind === "goal") : [];

/** The targets that the drawing names or flags. */
export const statedTargets = (drawing) =>
  allParts(drawing).filter(
    ({ object, entity, path }) => entity.target || (!path.length && object.name === drawing.task?.target),
  );

export const targetsOf = derived((drawing) => {
  const stated = statedTargets(drawing);
  return stated.length || !isGridworld(drawing) ? stated : goalSquares(drawing);
});

export const isTarget = (drawing, part) => targetsOf(drawing).some((target) => isSamePart(target, part));
export const holdsTarget = (drawing, object) => targetsOf(drawing).some((part) => part.object === object);

/** An object on which just the parts among `targets` are flagged. */
export function flagged(object, targets) {
  const flag = (entity, path) => {
    const inner = NESTED.filter((key) => entity[key]).map((key) => [key, flag(entity[key], [...path, key])]);
    const target = targets.some((part) => isSamePart(part, { object, path })) || undefined;
    return withFields(entity, { target, ...Object.fromEntries(inner) });
  };
  const entity = flag(entityOf(object), []);
  return JSON.stringify(entity) === JSON.stringify(entityOf(object)) ? object : { ...object, entity };
}

function stating(drawing, flags, name) {
  const objects = drawing.objects.map((object) => flagged(object, flags));
  return withTask({ ...drawing, objects }, { target: name });
}

/** Makes the named object the only target. With no name, the goal's default holds. */
export const withNamedTarget = (drawing, name) => stating(drawing, [], name);

/** Makes these parts the only targets. */
export function withTargets(drawing, targets) {
  const squares = goalSquares(drawing);
  const isDefault =
    squares.length === targets.length &&
    squares.every((square) => targets.some((target) => isSamePart(target, square)));
  if (isDefault) return withNamedTarget(drawing, undefined);
  if (targets.length === 1 && !targets[0].path.length)
    return withNamedTarget(drawing, targets[0].object.name);
  return stating(drawing, targets, undefined);
}

/** Changes the goal, and keeps the targets and landmarks that suit the new one. */
export function withGoal(drawing, goal) {
  const { target_kinds: targetKinds, landmark_kinds: landmarkKinds } = vocabulary().gridGoals[goal];
  const suits = (name) =>
    drawing.objects.some((object) => object.name === name && landmarkKinds.includes(entityOf(object).kind));
  const landmarks = drawing.task?.landmarks?.filter(suits);
  const changed = withTask(drawing, {
    goal,
    landmarks: landmarks?.length ? landmarks : undefined,
    ...(goalOf(drawing) === "instruction" && { strict: undefined, done_actions: undefined }),
  });
  return withTargets(
    changed,
    targetsOf(drawing).filter(({ entity }) => targetKinds.includes(entity.kind)),
  );
}

/** Adds a target, under the first goal that suits it if the present one does not. Or takes one away. */
export function withTarget(drawing, part, isWanted) {
  const suits = ({ target_kinds: kinds }) => kinds.includes(part.entity.kind);
  const [goal] = Object.entries(vocabulary().gridGoals).find(([, needs]) => suits(needs));
  const base = isWanted && !suits(needsOf(drawing)) ? withGoal(drawing, goal) : drawing;
  const others = targetsOf(base).filter((target) => !isSamePart(target, part));
  return withTargets(base, isWanted ? [...others, part] : others);
}
