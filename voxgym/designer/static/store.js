// The page's state, and the history of the drawing. Drawings are immutable, so history shares their parts.

const MOST_UNDO_STEPS = 200;

export const state = {
  session: null, // the file's name, and the vocabulary of worlds
  drawing: null,
  saved: null, // the drawing that the file holds
  untouched: null, // the last drawing that came from an example or an import, and so holds no work
  fileFault: null, // why the file cannot be opened
  version: null, // the digest of the file that the drawing began from
  past: [], // each step is `{drawing, version}`
  future: [],
  earlier: [],
  selectedId: null,
  startedId: null, // the object that New object asked for
  tool: "paint",
  brush: { kind: "wall" },
  material: 1,
  problem: null,
  verdict: null,
  reading: {}, // what the server makes of the task (see readings.py)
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

const present = () => ({ drawing: state.drawing, version: state.version });

/** Makes `drawing` the current one, as a step that can be undone. */
export function commit(drawing, changes = {}) {
  if (drawing === state.drawing) return update(changes);
  const past = state.drawing ? [...state.past, present()].slice(-MOST_UNDO_STEPS) : [];
  update({ drawing, past, future: [], ...changes });
}

export function undo() {
  const { past, future } = state;
  if (past.length) update({ ...past.at(-1), past: past.slice(0, -1), future: [present(), ...future] });
}

export function redo() {
  const { past, future } = state;
  if (future.length) update({ ...future[0], past: [...past, present()], future: future.slice(1) });
}

/** The file now holds `drawing`, so every step that began from its version `before` goes on from `after`. */
export function markSaved(drawing, before, after) {
  const follow = (step) => (step.version === before ? { ...step, version: after } : step);
  const [past, future] = [state.past.map(follow), state.future.map(follow)];
  update({ ...follow(present()), past, future, saved: drawing, fileFault: null });
}

export const selected = () => state.drawing.objects.find((object) => object.id === state.selectedId);
export const vocabulary = () => state.session.vocabulary;
export const isUnsaved = () => state.drawing !== state.saved;

/**
 * Shows a passing message. An error, or an offer of `action: {label, run}`, stays longer.
 * It goes when the drawing changes so that `holds` is false.
 */
export function notify(text, { error = false, action = null, holds = () => !error } = {}) {
  const notice = { text, error, action, holds };
  update({ notice });
  if (!error && !action) setTimeout(() => state.notice === notice && update({ notice: null }), 4000);
}

export const clearError = () => state.notice?.error && update({ notice: null });

// An error speaks of the drawing and the server as they were.
watch(["drawing", "online"], () => state.notice?.holds() === false && update({ notice: null }));
