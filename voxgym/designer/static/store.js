// The page's state, and the history of the drawing. Drawings are immutable, so history shares their parts.

const MOST_UNDO_STEPS = 200;

export const state = {
  session: null, // the file's name, and the vocabulary of worlds
  drawing: null,
  saved: null, // the drawing that the file holds
  opened: null, // changes whenever another world replaces the drawing
  version: null, // the digest of the file that the drawing began from
  past: [],
  future: [],
  selectedId: null,
  tool: "paint",
  brush: { kind: "wall" },
  material: 1,
  problem: null,
  verdict: null,
  run: null, // null while drawing
  dialog: null,
  search: "",
  notice: null,
  online: true,
  kept: true, // whether the browser took the latest draft
};

const listeners = [];

/** Calls `listener` after each update that changes one of `keys`, or after every update. */
export function watch(keys, listener) {
  listeners.push({ keys, listener });
}

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const { keys, listener } of listeners) {
    if (changed.some((key) => keys?.includes(key) ?? true)) listener();
  }
}

/** Makes `drawing` the current one, as a step that can be undone. */
export function commit(drawing, changes = {}) {
  if (drawing === state.drawing) return update(changes);
  const past = state.drawing ? [...state.past, state.drawing].slice(-MOST_UNDO_STEPS) : [];
  update({ drawing, past, future: [], ...changes });
}

export function undo() {
  const { past, drawing, future } = state;
  if (past.length) update({ drawing: past.at(-1), past: past.slice(0, -1), future: [drawing, ...future] });
}

export function redo() {
  const { past, drawing, future } = state;
  if (future.length) update({ drawing: future[0], past: [...past, drawing], future: future.slice(1) });
}

export const selected = () => state.drawing.objects.find((object) => object.id === state.selectedId);
export const vocabulary = () => state.session.vocabulary;
export const isUnsaved = () => state.drawing !== state.saved;

/** Shows a passing message. An error, or an offer of `action: {label, run}`, stays until it is dismissed. */
export function notify(text, { error = false, action = null } = {}) {
  const notice = { text, error, action };
  update({ notice });
  if (!error && !action) setTimeout(() => state.notice === notice && update({ notice: null }), 4000);
}
