// Requests to the server.

import { clearError, notify, update } from "./store.js";

/** A request that the server turned down or did not get. `reply` is its answer, if it gave one. */
export class Refusal extends Error {
  constructor(message, reply = null) {
    super(message);
    this.reply = reply;
  }
}

/** Parses JSON so that writing it again spells each number as before, even one that no double holds. */
export function parseExactly(text) {
  const keep = (_, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value;
  return JSON.parse(text, keep);
}

/** Posts a file or some data, and returns the reply. */
export async function ask(route, body = {}, parse = parseExactly) {
  let response, text;
  try {
    const content = body instanceof Blob ? body : JSON.stringify(body);
    response = await fetch(`api/${route}`, { method: "POST", body: content });
    text = await response.text();
  } catch {
    update({ online: false });
    throw new Refusal("the server is not answering");
  }
  update({ online: true });
  const reply = parse(text);
  if (!response.ok) throw new Refusal(reply.error, reply);
  return reply;
}

/** Runs `work`. A refusal is shown after `failure`, with any way out that `remedy` finds in the reply. */
export async function attempt(failure, work, remedy = () => null) {
  clearError();
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    notify(`${failure}: ${error.message}`, { error: true, action: error.reply && remedy(error.reply) });
  }
}

let lastInLine = Promise.resolve();

/** `attempt`, once those before it are done, so that a quick second click builds on the first. */
export function attemptInTurn(...details) {
  const run = () => attempt(...details);
  return (lastInLine = lastInLine.then(run, run));
}
