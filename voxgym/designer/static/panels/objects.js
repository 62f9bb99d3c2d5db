// The list of objects, and the properties of the selected one.

import {
  duplicateSelected,
  mirrorSelected,
  removeSelected,
  renameObject,
  splitSelected,
  startObject,
} from "../actions.js";
import { reveal } from "../board.js";
import { spelledOut } from "../brush.js";
import { boundsOf, derived, entityOf, isGridworld } from "../drawing.js";
import { changeObject, withFields } from "../edits.js";
import { entityLook, materialLook } from "../looks.js";
import { commit, selected, state, update, vocabulary } from "../store.js";
import { isStarting } from "../strokes.js";
import { holdsTarget, isTarget, needsOf } from "../targets.js";
import { markTarget } from "../task-actions.js";
import { Button, Check, Choice, Row, Section, Swatch, TextInput, html, titled } from "./controls.js";

const LABELS = { color: "Colour", on: "Stands on" };

const mainMaterial = derived((object) => {
  const counts = [];
  object.cells.forEach((type) => (counts[type] = (counts[type] ?? 0) + 1));
  return counts.indexOf(Math.max(...Object.values(counts)));
});

function lookOf(object) {
  return isGridworld(state.drawing) ? entityLook(entityOf(object)) : materialLook(mainMaterial(object));
}

function scrollTo(item) {
  // Only the list scrolls, and only once the item is in it.
  if (item) queueMicrotask(() => item.scrollIntoView({ block: "nearest", container: "nearest" }));
}

export function Objects() {
  const item = (object) => {
    const isSelected = object.id === state.selectedId;
    const select = () => {
      update({ selectedId: isSelected ? null : object.id });
      if (!isSelected) reveal(boundsOf(object));
    };
    return html`<button
      type="button"
      key=${object.id}
      ref=${isSelected ? scrollTo : null}
      aria-pressed=${isSelected}
      onClick=${select}
    >
      <${Swatch} look=${lookOf(object)} /><span class="name">${object.name}</span
      >${holdsTarget(state.drawing, object) && html`<span class="tag">target</span>`}<small
        >${object.cells.size}</small
      >
    </button>`;
  };
  const add = html`<${Button}
    icon="plus"
    label="New object"
    keys="N"
    aria-pressed=${isStarting()}
    onClick=${startObject}
  />`;
  return html`
    <${Section} title="Objects" action=${add}><div class="list">${state.drawing.objects.map(item)}</div><//>
    ${selected() && html`<${Selection} key=${state.selectedId} object=${selected()} />`}
  `;
}

function Selection({ object }) {
  const change = (changes) => commit(changeObject(state.drawing, object.id, changes));
  const actions = html`<div class="group">
    <${Button} icon="mirror" label="Mirror" keys="M" onClick=${() => mirrorSelected("x")} />
    <${Button} icon="flip" label="Turn upside down" keys="Shift+M" onClick=${() => mirrorSelected("y")} />
    <${Button} icon="copy" label="Duplicate" keys="Ctrl+D" onClick=${duplicateSelected} />
    <${Button} icon="split" label="Split" keys="X" onClick=${splitSelected} />
    <${Button} icon="delete" label="Delete" keys="Delete" onClick=${removeSelected} />
  </div>`;
  return html`<${Section} title="Selection" action=${actions}>
    <${Row} label="Name">
      <${TextInput} label="Name" value=${object.name} onChange=${(name) => renameObject(object, name)} />
    <//>
    ${
      isGridworld(state.drawing)
        ? html`<${Placed} object=${object} onChange=${(entity) => change({ entity })} />`
        : html`<${Links}
            object=${object}
            onRestore=${() => change({ cuts: new Set(), bridges: new Set() })}
          />`
    }
  <//>`;
}

function Links({ object: { cuts, bridges }, onRestore }) {
  const parts = [cuts.size && `${cuts.size} cut`, bridges.size && `${bridges.size} distant`].filter(Boolean);
  return html`<${Row} label="Links">
    <output>${parts.join(", ") || "all adjacent cells"}</output>
    ${parts.length > 0 && html`<${Button} class="outlined" onClick=${onRestore}>Reset<//>`}
  <//>`;
}

function Placed({ object, onChange }) {
  const entity = entityOf(object);
  const { region } = entity;
  const clear = () => onChange(withFields(entity, { region: undefined }));
  return html`
    <${EntityFields} part=${{ object, entity, path: [] }} prefix="" onChange=${onChange} />
    <${Row} label="Starts">
      <output
        >${region ? `(${region[0]}, ${region[1]}) to (${region[2]}, ${region[3]})` : "where it is drawn"}</output
      >
      ${
        region
          ? html`<${Button} icon="close" label="Remove the region" onClick=${clear} />`
          : html`<${Button}
              icon="region"
              label="Draw a random region"
              keys="G"
              onClick=${() => update({ tool: "region" })}
            />`
      }
    <//>
  `;
}

/** The fields of an entity's kind, and below each those of any entity that it holds. */
function EntityFields({ part, prefix, onChange }) {
  const { entity, path } = part;
  const { words, nested } = vocabulary().kinds[entity.kind];
  const set = (field) => (value) => onChange(withFields(entity, { [field]: value }));
  const labelOf = (field) => LABELS[field] ?? titled(field);
  const word = ([field, options]) =>
    html`<${Row} label=${labelOf(field)}>
      <${Choice}
        label=${prefix + labelOf(field)}
        value=${spelledOut(entity)[field]}
        options=${options}
        onChange=${set(field)}
      />
    <//>`;
  const inner = ([field, samples]) => html`
    <${Row} label=${labelOf(field)}>
      <${Choice}
        label=${prefix + labelOf(field)}
        value=${entity[field]?.kind}
        options=${samples.map((sample) => sample.kind)}
        none="nothing"
        onChange=${(kind) => set(field)(samples.find((sample) => sample.kind === kind))}
      />
    <//>
    ${
      entity[field] &&
      html`<div class="nested">
        <${EntityFields}
          part=${{ ...part, entity: entity[field], path: [...path, field] }}
          prefix="${prefix}${labelOf(field)}: "
          onChange=${set(field)}
        />
      </div>`
    }
  `;
  const canBeTarget = entity.kind !== "agent" && needsOf(state.drawing).target_kinds.length > 0;
  return html`
    ${Object.entries(words).map(word)}
    ${canBeTarget && html`<${Check} label="This ${entity.kind} is a target" value=${isTarget(state.drawing, part)} onChange=${(on) => markTarget(part, on)} />`}
    ${Object.entries(nested).map(inner)}
  `;
}
