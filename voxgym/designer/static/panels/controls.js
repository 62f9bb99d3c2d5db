// The controls that the panels are made of. Values become text or attributes, never markup.

import { drawLook } from "../looks.js";
import { notify } from "../store.js";
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export const html = htm.bind(h);

export const titled = (word) => word[0].toUpperCase() + word.slice(1).replaceAll("_", " ");

export const Icon = ({ name }) =>
  html`<svg class="icon" aria-hidden="true"><use href="icons.svg#${name}" /></svg>`;

/** With no children it is an icon alone, and `label` is its name. */
export function Button({ icon, label, keys, children, onClick, ...rest }) {
  const title = keys ? `${label ?? children} (${keys})` : label;
  return html`<button type="button" aria-label=${label} title=${title} onClick=${() => onClick()} ...${rest}>
    ${icon && html`<${Icon} name=${icon} />`}${children && html`<span>${children}</span>`}
  </button>`;
}

export function Swatch({ look }) {
  const side = Math.round(28 * devicePixelRatio);
  return html`<canvas
    class="swatch"
    width=${side}
    height=${side}
    ref=${(canvas) => canvas && drawLook(canvas, look)}
  />`;
}

export const Section = ({ title, action, children }) =>
  html`<section aria-label=${title}>
    <header>
      <h2>${title}</h2>
      ${action}
    </header>
    ${children}
  </section>`;

export const Row = ({ label, children }) =>
  html`<div class="row">
    <span>${label}</span>
    <div>${children}</div>
  </div>`;

const shownValues = new WeakMap();

/** A field keeps the focus, and what is being typed, until its value changes. Refused text does not stay. */
export function TextInput({ label, value = "", onChange, wraps = false, ...rest }) {
  const show = (field) => {
    if (!field || shownValues.get(field) === value) return;
    shownValues.set(field, value);
    field.value = value;
  };
  const apply = ({ target }) => {
    const [typed, refusal] = [target.value, target.validationMessage];
    target.value = value;
    if (refusal) notify(`${label}: ${refusal}`, { error: true });
    else if (typed !== value) onChange(typed.replaceAll("\n", " "));
  };
  const applyOnEnter = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    apply(event);
  };
  return html`<${wraps ? "textarea" : "input"}
    ref=${show}
    aria-label=${label}
    spellcheck=${false}
    onChange=${apply}
    onKeyDown=${applyOnEnter}
    ...${rest}
  />`;
}

/** An empty field gives undefined. */
export function NumberInput({ value, onChange, ...rest }) {
  const text = value === undefined ? "" : JSON.stringify(value);
  const apply = (typed) => onChange(typed === "" ? undefined : Number(typed));
  return html`<${TextInput} type="number" value=${text} onChange=${apply} ...${rest} />`;
}

const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** `none` names the choice that gives undefined. A value that is not among the options is listed too. */
export function Choice({ label, value, options, none, onChange }) {
  const values = [...new Set([...(none ? [undefined] : []), ...options, value])];
  return html`<select aria-label=${label} onChange=${({ target }) => onChange(values[target.selectedIndex])}>
    ${values.map((option) => html`<option selected=${option === value}>${textOf(option ?? none)}</option>`)}
  </select>`;
}

export function Check({ label, value, onChange }) {
  const apply = ({ target }) => onChange(target.checked);
  return html`<label class="check"
    ><input type="checkbox" checked=${value === true} onChange=${apply} />${label}</label
  >`;
}

export const Keys = ({ shortcuts }) =>
  html`<dl class="keys">
    ${shortcuts.map(
      ({ label, shown }) =>
        html`<div>
          <dt>${label}</dt>
          <dd>${shown.map((key) => html`<kbd>${key}</kbd>`)}</dd>
        </div>`,
    )}
  </dl>`;
