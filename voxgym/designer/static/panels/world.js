// The world's size, its task and its metadata.

import { entityOf, isGridworld } from "../drawing.js";
import { resize, withFields } from "../edits.js";
import { commit, state, vocabulary } from "../store.js";
import { Check, Choice, NumberInput, Row, Section, TextInput, html, titled } from "./controls.js";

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

function setTask(changes) {
  const task = withFields(state.drawing.task, changes);
  commit({ ...state.drawing, task: Object.keys(task).length ? task : null });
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
            placeholder=${task.goal === "instruction" ? "go to the red ball" : "from the goal"}
            value=${task.mission}
            onChange=${(text) => setTask({ mission: text || undefined })}
          />
        <//>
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

function GridGoal({ task }) {
  const goals = vocabulary().gridGoals;
  const goal = task.goal ?? Object.keys(goals)[0];
  const needs = goals[goal];
  const setGoal = (to) =>
    setTask({
      goal: to,
      target: namesOf(goals[to].target_kinds).includes(task.target) ? task.target : undefined,
      landmarks: goals[to].landmark_kinds.length ? task.landmarks : undefined,
      ...(goal === "instruction" && { strict: undefined, done_actions: undefined }),
    });
  const flag = (label, field) =>
    html`<${Check} label=${label} value=${task[field]} onChange=${(on) => setTask({ [field]: on || undefined })} />`;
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
    <${TaskChoice} field="goal" value=${goal} options=${Object.keys(goals)} onChange=${setGoal} />
    ${needs.target_kinds.length > 0 && html`<${TaskChoice} field="target" options=${namesOf(needs.target_kinds)} none="default" />`}
    ${Array.from({ length: Math.max(needs.landmark_count ?? landmarks.length + 1, landmarks.length) }, landmark)}
    ${goal === "instruction" && [flag("Strict", "strict"), flag("Confirm with done", "done_actions")]}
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
