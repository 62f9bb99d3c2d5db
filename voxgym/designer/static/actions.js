// What the buttons and shortcuts do to objects.

import { ask, attemptInTurn } from "./api.js";
import { pickBrush } from "./brush.js";
import { newId, packObject, unpackObject } from "./drawing.js";
import { changeObject, duplicate, move, removeObject, rename } from "./edits.js";
import { partsOf, split } from "./split.js";
import { commit, notify, selected, state } from "./store.js";
import { flagged } from "./targets.js";

const MOST_PARTS = 256;

/** Selects an object that the next stroke will begin, and name after its brush. */
export function startObject() {
  const id = newId();
  pickBrush({ selectedId: id, startedId: id });
}

export function removeSelected() {
  if (selected()) commit(removeObject(state.drawing, state.selectedId));
}

export function nudgeSelected(dx, dy) {
  if (selected()) commit(move(state.drawing, selected(), dx, dy));
}

/** The task refers to objects by name, so none may be blank or shared, even for a moment. */
export function renameObject(object, name) {
  const isTaken = state.drawing.objects.some((other) => other.name === name);
  if (!name.trim()) notify("An object needs a name.", { error: true });
  else if (isTaken) notify(`Another object is named “${name}”.`, { error: true });
  else commit(rename(state.drawing, object, name));
}

export function duplicateSelected() {
  if (!selected()) return;
  const drawing = duplicate(state.drawing, flagged(selected(), []));
  commit(drawing, { selectedId: drawing.objects.at(-1).id, tool: "select" });
}

export function splitSelected() {
  if (!selected()) return;
  const parts = partsOf(state.drawing, selected());
  if (parts.length === 1)
    notify("It is in one piece. To take a part of it, choose New object and paint over that part.");
  else if (parts.length > MOST_PARTS) notify(`Split makes at most ${MOST_PARTS} objects.`, { error: true });
  else commit(split(state.drawing, selected(), parts), { tool: "select" });
}

/** The server mirrors, since it knows what becomes of slopes and directions. */
export function mirrorSelected(axis) {
  const id = state.selectedId;
  const current = () => state.drawing.objects.find((object) => object.id === id);
  return attemptInTurn("Cannot mirror", async () => {
    // It asks again if the object was edited meanwhile.
    for (let object = current(); object; object = current()) {
      const reply = await ask("mirror", { object: packObject(object), family: state.drawing.family, axis });
      if (object === current()) return commit(changeObject(state.drawing, id, unpackObject(reply.object)));
    }
  });
}
