// What the buttons and shortcuts do to objects.

import { ask, attempt } from "./api.js";
import { blankObject, pickBrush } from "./brush.js";
import { packObject, unpackObject } from "./drawing.js";
import { addObject, changeObject, duplicate, move, removeObject } from "./edits.js";
import { commit, selected, state } from "./store.js";

export function startObject() {
  const object = blankObject(state.drawing);
  commit(addObject(state.drawing, object), { selectedId: object.id });
  pickBrush({});
}

export function removeSelected() {
  if (selected()) commit(removeObject(state.drawing, state.selectedId));
}

export function nudgeSelected(dx, dy) {
  if (selected()) commit(move(state.drawing, selected(), dx, dy));
}

export function duplicateSelected() {
  if (!selected()?.cells.size) return;
  const drawing = duplicate(state.drawing, selected());
  commit(drawing, { selectedId: drawing.objects.at(-1).id, tool: "select" });
}

/** The server mirrors, since it knows what becomes of slopes and directions. */
export async function mirrorSelected(axis) {
  const object = selected();
  if (!object?.cells.size) return;
  await attempt("Cannot mirror", async () => {
    const reply = await ask("mirror", { object: packObject(object), family: state.drawing.family, axis });
    const isUnchanged = state.drawing.objects.includes(object);
    if (isUnchanged) commit(changeObject(state.drawing, object.id, unpackObject(reply.object)));
  });
}
