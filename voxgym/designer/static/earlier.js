// Drawings that another one replaced. They are kept in the browser, since undo ends with the tab.

import { parseExactly } from "./api.js";
import { pack } from "./drawing.js";
import { isUnsaved, state, update } from "./store.js";

const MOST_KEPT = 10;

const storageKey = () => `voxgym earlier ${state.session.path ?? ""}`;
const read = () => parseExactly(localStorage.getItem(storageKey()) ?? "[]");

/** Keeps `state.earlier` as the list of `{drawing, version, time}`, newest first, that all tabs share. */
export function followEarlier() {
  update({ earlier: read() });
  addEventListener("storage", (event) => event.key === storageKey() && update({ earlier: read() }));
}

/**
 * Keeps the present drawing if it holds any work, even a saved one, which the next Save would overwrite.
 * Returns whether it may now be replaced.
 */
export function setAside() {
  if (state.drawing === state.untouched) return true;
  const entry = { drawing: pack(state.drawing), version: state.version, time: Date.now() };
  const text = JSON.stringify(entry.drawing);
  const earlier = [entry, ...read().filter(({ drawing }) => JSON.stringify(drawing) !== text)];
  return (
    keep(earlier.slice(0, MOST_KEPT)) ||
    !isUnsaved() ||
    confirm("The browser has no room to keep this unsaved drawing past a reload. Replace it anyway?")
  );
}

export const forget = ({ time }) => keep(read().filter((entry) => entry.time !== time));

function keep(earlier) {
  const isKept = storeIfRoom(storageKey(), earlier);
  if (isKept) update({ earlier });
  return isKept;
}

export function storeIfRoom(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch (error) {
    if (error.name !== "QuotaExceededError") throw error;
    return false;
  }
}
