// Asks the server about the drawing as it changes: first the rules, then whether it can be won or run.

import { Refusal, ask } from "./api.js";
import { pack } from "./drawing.js";
import { state, update, watch } from "./store.js";

const RETRY_MS = 1500;

export function keepChecking() {
  let valid = null; // the last drawing that kept the rules
  const judge = latestOnly(300, async (drawing) => {
    if (drawing !== valid) return;
    const verdict = await ask("verdict", { drawing: pack(drawing) });
    if (drawing === state.drawing) update({ verdict });
  });
  const check = latestOnly(60, async (drawing) => {
    const { problem, reading } = await ask("check", { drawing: pack(drawing) });
    if (drawing !== state.drawing) return;
    update({ problem, reading });
    valid = problem ? null : drawing;
    judge();
  });
  watch(["drawing"], () => {
    update({ problem: null, verdict: null });
    check();
  });
  setInterval(() => state.online || check(), RETRY_MS);
  check();
}

/** Returns a trigger for `work`, which waits for a pause, and never has two requests under way. */
function latestOnly(pauseMs, work) {
  let [timer, isBusy, isDue] = [null, false, false];
  async function start() {
    isDue = isBusy;
    if (isBusy) return;
    isBusy = true;
    const { drawing } = state;
    try {
      await work(drawing);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.reply && drawing === state.drawing)
        update({ problem: { message: error.message, cells: [] } });
    } finally {
      isBusy = false;
      if (isDue) start();
    }
  }
  return () => {
    clearTimeout(timer);
    timer = setTimeout(start, pauseMs);
  };
}
