// The world's size, its task and its metadata.

import { entityOf, isGridworld } from "../drawing.js";
import { resize } from "../edits.js";
import { commit, state, vocabulary } from "../store.js";
import { goalOf, needsOf, statedTargets } from "../targets.js";
import { nameTarget, setGoal, setTask } from "../task-actions.js";
import { Check, Choice, NumberInput, Row, Section, TextInput, html, titled } from "./controls.js";
import { Instruction } from "./instruction.js";

const BLANK_METADATA = { spawn: null, target: null, direction: "east", mirror_enabled: false };

export function World() {
  const { width, height } = state.drawing;
  const { maxSide, maxCells } = vocabulary();
  const side = (label, length, across, sizeWith) =>
    html`<${NumberInput}
      label=${label}
      value=${length}
      required
      min="1"
      max=${Math.min(maxSide, Math.floor(maxCells / across))}
      onChange=${(to) => commit(resize(state.drawing, ...sizeWith(to)))}
    />`;
  return html`
    <${Section} title=${isGridworld(state.drawing) ? "Gridworld" : "Voxel world"}>
      <${Row} label="Size">
        ${side("Width", width, height, (to) => [to, height])} ×
        ${side("Height", height, width, (to) => [width, to])}
      <//>
      <${Task} task=${state.drawing.task ?? {}} />
    <//>
    <${Metadata} metadata=${state.drawing.metadata ?? BLANK_METADATA} />
  `;
}

/** The names of the objects that are of one of `kinds`, or of all. */
function namesOf(kinds) {
  const fits = (object) => kinds?.includes(entityOf(object).kind) ?? true;
  return state.drawing.objects.filter(fits).map((object) => object.name);
}

const TaskChoice = ({ field, ...rest }) =>
  html`<${Row} label=${titled(field)}>
    <${Choice}
      label=${titled(field)}
      value=${state.drawing.task?.[field]}
      onChange=${(value) => setTask({ [field]: value })}
      ...${rest}
    />
  <//>`;

function Task({ task }) {
  return html`
    ${isGridworld(state.drawing) ? html`<${GridGoal} task=${task} />` : html`<${VoxelGoal} />`}
    <${Row} label="Step limit">
      <${NumberInput}
        label="Step limit"
        placeholder="default"
        min="1"
        value=${task.max_steps}
        onChange=${(steps) => setTask({ max_steps: steps })}
      />
    <//>
    ${
      isGridworld(state.drawing) &&
      html`
        <${Row} label="Mission">
          <${TextInput}
            label="Mission"
            wraps
            placeholder=${state.reading.mission || "none"}
            value=${task.mission}
            onChange=${(text) => setTask({ mission: text || undefined })}
          />
        <//>
        ${task.goal === "instruction" && html`<${Instruction} />`}
        <${Check}
          label="See through walls"
          value=${task.see_through_walls}
          onChange=${(on) => setTask({ see_through_walls: on || undefined })}
        />
      `
    }
  `;
}

function VoxelGoal() {
  return html`
    <${TaskChoice} field="goal" options=${vocabulary().voxelGoals} none="default" />
    <${TaskChoice} field="robot" options=${namesOf()} none="default" />
    <${TaskChoice} field="target" options=${namesOf()} none="none" />
  `;
}

/** Shows every target, however the file states it. A choice replaces them all. */
function Target({ needs }) {
  const nameOf = ({ object, entity, path }) =>
    path.length ? `${entity.kind} of ${object.name}` : object.name;
  const stated = statedTargets(state.drawing).map(nameOf);
  return html`<${TaskChoice}
    field="target"
    value=${stated.length ? stated.join(", ") : undefined}
    options=${namesOf(needs.target_kinds)}
    none=${needs.has_default ? "every goal square" : "none"}
    onChange=${nameTarget}
  />`;
}

function GridGoal({ task }) {
  const needs = needsOf(state.drawing);
  const landmarks = task.landmarks ?? [];
  const landmark = (_, at) => {
    const set = (name) =>
      setTask({ landmarks: landmarks.toSpliced(at, 1, ...(name === undefined ? [] : [name])) });
    return html`<${Row} label="Landmark ${at + 1}">
      <${Choice}
        label="Landmark ${at + 1}"
        value=${landmarks[at]}
        options=${namesOf(needs.landmark_kinds)}
        none="none"
        onChange=${set}
      />
    <//>`;
  };
  return html`
    <${TaskChoice}
      field="goal"
      value=${goalOf(state.drawing)}
      options=${Object.keys(vocabulary().gridGoals)}
      onChange=${setGoal}
    />
    ${needs.target_kinds.length > 0 && html`<${Target} needs=${needs} />`}
    ${Array.from({ length: Math.max(needs.landmark_count ?? landmarks.length + 1, landmarks.length) }, landmark)}
  `;
}

function Metadata({ metadata }) {
  const set = (changes) => commit({ ...state.drawing, metadata: { ...metadata, ...changes } });
  const place = (field) => {
    const setAxis = (axis) => (at) =>
      set({ [field]: at === undefined ? null : { x: 0, y: 0, ...metadata[field], [axis]: at } });
    const input = (axis) =>
      html`<${NumberInput}
        label="${titled(field)} ${axis}"
        placeholder=${axis}
        value=${metadata[field]?.[axis]}
        onChange=${setAxis(axis)}
      />`;
    return html`<${Row} label=${titled(field)}>${["x", "y"].map(input)}<//>`;
  };
  const isRecord = Object.getPrototypeOf(metadata) === Object.prototype;
  return html`<details>
    <summary><h2>Metadata</h2></summary>
    <p class="hint">Notes for other editors. They are saved, and affect nothing.</p>
    ${
      isRecord
        ? html`
            ${["spawn", "target"].map(place)}
            <${Row} label="Direction">
              <${Choice}
                label="Metadata direction"
                value=${metadata.direction}
                options=${vocabulary().directions}
                none="none"
                onChange=${(direction) => set({ direction })}
              />
            <//>
            <${Check}
              label="Mirror enabled"
              value=${metadata.mirror_enabled}
              onChange=${(on) => set({ mirror_enabled: on })}
            />
          `
        : html`<code>${JSON.stringify(metadata)}</code>`
    }
  </details>`;
}
