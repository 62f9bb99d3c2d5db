// Runs the drawing on the server's engine. `state.run` is `{trained, frame, error, paused}`, with
// the return after each step, and for a robot the point that the camera should hold.

import { Refusal, ask } from "./api.js";
import { isGridworld, pack } from "./drawing.js";
import { state, update, vocabulary, watch } from "./store.js";

const MOST_WAITING_KEYS = 32;
const MOST_PLOTTED_STEPS = 2000;
const EASING = 0.08;

let token = null; // replaced when a run ends, so that its late replies are dropped
let keys = [];

export const isPlayedByKeys = () => isGridworld(state.drawing) && !state.run.trained;

const change = (changes) => update({ run: { ...state.run, ...changes } });

export async function startRun(trained = state.run?.trained ?? Boolean(state.session.checkpoint)) {
  [token, keys] = [{}, []];
  update({
    run: { trained, frame: null, error: null, paused: false, returns: [], focus: null },
    notice: null,
  });
  if (await request("run", { drawing: pack(state.drawing), trained })) await watchPolicy();
}

export function stopRun() {
  token = null;
  update({ run: null });
}

// Another tab can replace the drawing at any time.
watch(["drawing"], stopRun);

export const togglePause = () => change({ paused: !state.run.paused });

/** Plays a key's action. Keys that come faster than their replies wait their turn. */
export async function press(name) {
  const [action, { frame }, waiting] = [vocabulary().actions.indexOf(name), state.run, keys];
  if (!frame || frame.outcome || action >= frame.actions || waiting.length >= MOST_WAITING_KEYS) return;
  if (waiting.push(action) > 1) return;
  while (waiting.length && (await request("step", { run: frame.run, action: waiting[0] }))) waiting.shift();
}

async function watchPolicy() {
  const mine = token;
  while (token === mine && state.run && !isPlayedByKeys() && !state.run.frame.outcome) {
    const { frame, paused } = state.run;
    const shown = new Promise((resolve) => setTimeout(resolve, frame.milliseconds));
    if (!paused && !document.hidden && !(await request("step", { run: frame.run }))) return;
    await shown;
  }
}

function withFrame(frame) {
  const [{ returns, focus }, wanted] = [state.run, frame.scene.focus];
  // The camera trails the robot, or it would shake with every stride.
  const eased = focus && wanted ? focus.map((at, axis) => at + (wanted[axis] - at) * EASING) : wanted;
  return { frame, returns: [...returns.slice(-MOST_PLOTTED_STEPS), frame.return], focus: eased };
}

/** Shows the frame that a request brings, and returns whether the run goes on. */
async function request(route, body) {
  const mine = token;
  const changes = await ask(route, body, JSON.parse).then(
    (frame) => state.run && withFrame(frame),
    (error) => (error instanceof Refusal ? { error: error.message } : Promise.reject(error)),
  );
  if (token !== mine || !state.run) return false;
  change(changes);
  return !changes.error;
}
