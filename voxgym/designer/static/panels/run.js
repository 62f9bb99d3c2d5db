// What stands beside a running world.

import { isGridworld } from "../drawing.js";
import { entityLook } from "../looks.js";
import { paintView } from "../paint-run.js";
import { startRun } from "../running.js";
import { runShortcuts } from "../shortcuts.js";
import { state } from "../store.js";
import { Button, Keys, Row, Section, Swatch, html } from "./controls.js";

export function RunControls() {
  const { run, session } = state;
  const player = (trained, label) =>
    html`<${Button} aria-pressed=${run.trained === trained} onClick=${() => startRun(trained)}>${label}<//>`;
  const untrained = isGridworld(state.drawing) ? "Keyboard" : "Simple gait";
  return html`
    <${Section} title="Played by">
      <div class="segments">
        ${player(false, untrained)} ${session.checkpoint && player(true, "Checkpoint")}
      </div>
      <p class="hint">
        ${session.checkpoint ?? html`To watch a trained agent, start the designer with <code>--policy</code>.`}
      </p>
    <//>
    <${Section} title="Keys"><${Keys} shortcuts=${runShortcuts()} /><//>
  `;
}

function Curve({ values }) {
  const [low, high] = [Math.min(0, ...values), Math.max(0.1, ...values)];
  const y = (value) => 92 - (84 * (value - low)) / (high - low);
  const width = Math.max(values.length, 100);
  return html`<svg
    class="curve"
    role="img"
    aria-label="The return so far"
    viewBox="0 0 ${width} 100"
    preserveAspectRatio="none"
  >
    <path class="zero" d="M0 ${y(0)}H${width}" />
    <path d="M${values.map((value, step) => `${step} ${y(value)}`).join("L")}" />
  </svg>`;
}

export function Episode() {
  const { frame } = state.run;
  if (!frame) return null;
  const { scene } = frame;
  const restart = html`<${Button} icon="restart" label="Restart" keys="R" onClick=${startRun} />`;
  const load = scene.legend?.[scene.carrying];
  return html`
    ${
      scene.view &&
      html`<${Section} title="Agent's view">
        <canvas
          class="view"
          role="img"
          aria-label="What the agent sees"
          ref=${(canvas) => canvas && paintView(canvas, scene)}
        />
        <p class="mission">${scene.mission}</p>
      <//>`
    }
    <${Section} title="Episode" action=${restart}>
      <${Row} label="Step"
        ><output aria-label="Step" aria-live="off">${frame.step} of ${frame.limit}</output><//
      >
      <${Row} label="Return"
        ><output aria-label="Return" aria-live="off">${frame.return.toFixed(3)}</output><//
      >
      ${scene.quads && html`<${Curve} values=${state.run.returns} />`}
      ${
        scene.view &&
        html`<${Row} label="Carrying">
          ${load && html`<${Swatch} look=${entityLook(load)} />`}
          <output aria-label="Carrying">${load ? `${load.color} ${load.kind}` : "nothing"}</output>
        <//>`
      }
    <//>
  `;
}
