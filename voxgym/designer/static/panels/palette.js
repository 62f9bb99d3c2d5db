// The tools, and what they paint with.

import { materials, pickBrush, pickKind, spelledOut } from "../brush.js";
import { isGridworld } from "../drawing.js";
import { entityLook, materialLook } from "../looks.js";
import { state, update, vocabulary } from "../store.js";
import { isStarting } from "../strokes.js";
import { TOOLS, isOffered } from "../tools.js";
import { Button, Section, Swatch, html, titled } from "./controls.js";

const MATERIAL_NAMES = { H_ACT: "Horizontal", V_ACT: "Vertical" };

export function Palette() {
  const tools = Object.entries(TOOLS).filter(([tool]) => isOffered(tool));
  return html`
    <${Section} title="Tools">
      <div class="tiles">
        ${tools.map(
          ([tool, { label, key }]) =>
            html`<${Button}
              icon=${tool}
              keys=${key}
              aria-pressed=${tool === state.tool}
              onClick=${() => update({ tool })}
              >${label}<//
            >`,
        )}
      </div>
    <//>
    ${isGridworld(state.drawing) ? html`<${Entities} />` : html`<${Materials} />`}
    <footer>
      <p class="hint">${isStarting() ? "The next stroke starts a new object." : TOOLS[state.tool].hint}</p>
      <${Button} icon="keys" keys="?" onClick=${() => update({ dialog: "shortcuts" })}>Shortcuts<//>
    </footer>
  `;
}

const Tile = ({ look, label, number, isPicked, onClick }) =>
  html`<button type="button" title="${label} (${number})" aria-pressed=${isPicked} onClick=${onClick}>
    <${Swatch} look=${look} /><span>${label}</span>
  </button>`;

function Materials() {
  const tile = (material, at) => {
    const name = vocabulary().cellNames[material];
    return html`<${Tile}
      look=${materialLook(material)}
      label=${MATERIAL_NAMES[name] ?? titled(name.toLowerCase())}
      number=${at + 1}
      isPicked=${material === state.material}
      onClick=${() => pickBrush({ material })}
    />`;
  };
  return html`<${Section} title="Materials">
    <div class="tiles">${materials().map(tile)}</div>
    <p class="hint">
      Fixed cells join the terrain that they touch, and others the robot. With Shift, any join the selected
      object.
    </p>
  <//>`;
}

function Entities() {
  const { brush } = state;
  const tile = (kind, at) =>
    html`<${Tile}
      look=${entityLook(kind === brush.kind ? brush : { kind })}
      label=${titled(kind)}
      number=${at + 1}
      isPicked=${kind === brush.kind}
      onClick=${() => pickKind(kind)}
    />`;
  const option = (field, word) => {
    const changed = { ...brush, [field]: word };
    const look = entityLook(field === "color" ? { kind: "ball", color: word } : changed);
    const isPicked = spelledOut(brush)[field] === word;
    return html`<button
      type="button"
      aria-label=${word}
      title=${word}
      aria-pressed=${isPicked}
      onClick=${() => pickBrush({ brush: changed })}
    >
      <${Swatch} look=${look} />
    </button>`;
  };
  return html`<${Section} title="Entities">
    <div class="tiles">${Object.keys(vocabulary().kinds).map(tile)}</div>
    ${Object.entries(vocabulary().kinds[brush.kind].words).map(
      ([field, words]) => html`
        <h3>${field === "color" ? "Colour" : titled(field)} <span>${spelledOut(brush)[field]}</span></h3>
        <div class="options">${words.map((word) => option(field, word))}</div>
      `,
    )}
  <//>`;
}
