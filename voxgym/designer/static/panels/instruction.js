// A BabyAI instruction, clause by clause. The server reads the sentence, and each choice writes it anew.

import { state, update, vocabulary } from "../store.js";
import { setTask } from "../task-actions.js";
import { Button, Check, Choice, html } from "./controls.js";

const described = ({ article, color, noun, location }) =>
  [article, color, noun, location].filter(Boolean).join(" ");
const said = ({ verb, things }) => `${verb} ${things.map(described).join(" next to ")}`;
const isAllowed = (links) => vocabulary().grammar.linkings.some((allowed) => allowed.join() === links.join());

function strictFlags(count) {
  const { strict } = state.drawing.task;
  return Array.from({ length: count }, (_, at) => (Array.isArray(strict) ? strict[at] : strict) === true);
}

const strictOf = (flags) => (flags.every((flag) => flag === flags[0]) ? flags[0] || undefined : flags);

function write(clauses, links) {
  const words = clauses.flatMap((clause, at) => (at ? [links[at - 1], said(clause)] : said(clause)));
  setTask({ mission: words.join(" ").replace(" ,", ","), strict: strictOf(strictFlags(clauses.length)) });
  // The next choice may come before the server has read this one.
  update({ reading: { instruction: { clauses, links } } });
}

function withVerb({ things: [thing] }, verb) {
  const nouns = vocabulary().grammar.nouns[verb];
  const first = nouns.includes(thing.noun) ? thing : { article: "a", noun: nouns[0] };
  return { verb, things: verb === "put" ? [first, { article: "a", noun: "object" }] : [first] };
}

function Thing({ label, thing, nouns, onChange }) {
  const { articles, colors, locations } = vocabulary().grammar;
  const word = (field, name, options, none) =>
    html`<${Choice}
      label="${label}: ${name}"
      value=${thing[field] ?? undefined}
      options=${options}
      none=${none}
      onChange=${(to) => onChange({ ...thing, [field]: to })}
    />`;
  return html`<div class="thing">
    ${word("article", "article", articles)} ${word("color", "colour", colors, "–")}
    ${word("noun", "kind", nouns)} ${word("location", "location", locations, "anywhere")}
  </div>`;
}

function Clause({ label, clause, onChange }) {
  const { nouns } = vocabulary().grammar;
  const thing = (value, at) => html`
    ${at > 0 && html`<p class="hint">next to</p>`}
    <${Thing}
      label=${at ? `${label}: next to` : label}
      thing=${value}
      nouns=${nouns[at ? "go to" : clause.verb]}
      onChange=${(to) => onChange({ ...clause, things: clause.things.with(at, to) })}
    />
  `;
  return html`
    <${Choice}
      label="${label}: verb"
      value=${clause.verb}
      options=${Object.keys(nouns)}
      onChange=${(verb) => onChange(withVerb(clause, verb))}
    />
    ${clause.things.map(thing)}
  `;
}

function Clauses({ clauses, links }) {
  const [linkWords, flags] = [vocabulary().grammar.links, strictFlags(clauses.length)];
  const next = linkWords.find((link) => isAllowed([...links, link]));
  const block = (clause, at) => {
    const label = `Clause ${at + 1}`;
    const relinked = (link) => links.with(at - 1, link);
    return html`
      ${at > 0 && html`<${Choice} label="${label}: link" value=${links[at - 1]} options=${linkWords.filter((link) => isAllowed(relinked(link)))} onChange=${(link) => write(clauses, relinked(link))} />`}
      <div class="nested">
        <${Clause} label=${label} clause=${clause} onChange=${(to) => write(clauses.with(at, to), links)} />
        <${Check}
          label="Strict"
          value=${flags[at]}
          onChange=${(on) => setTask({ strict: strictOf(flags.with(at, on)) })}
        />
      </div>
    `;
  };
  return html`<div class="clauses">
    ${clauses.map(block)}
    <div class="group">
      <${Button}
        class="outlined"
        disabled=${!next}
        onClick=${() => write([...clauses, clauses.at(-1)], [...links, next])}
        >Add a clause<//
      >
      <${Button}
        class="outlined"
        disabled=${!links.length}
        onClick=${() => write(clauses.slice(0, -1), links.slice(0, -1))}
        >Remove the last<//
      >
    </div>
  </div>`;
}

export function Instruction() {
  const { instruction } = state.reading;
  return html`
    ${instruction && html`<${Clauses} ...${instruction} />`}
    <${Check}
      label="Confirm with done"
      value=${state.drawing.task.done_actions}
      onChange=${(on) => setTask({ done_actions: on || undefined })}
    />
  `;
}
