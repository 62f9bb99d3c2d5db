// How each entity and material looks. A look has a `color`, which is all that shows from far away. Close up,
// it has a flat `fill`, a `glyph` drawn in the unit square with y downward, or both.

import { spelledOut } from "./brush.js";
import { vocabulary } from "./store.js";
import { colors } from "./theme.js";

const DARK_INK = "#00000073";
const RAINBOW = ["red", "yellow", "green", "blue", "purple", "red"];

const fill = (pen, path) => pen.fill(new Path2D(path), "evenodd");
const disc = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

function stroke(pen, path, width, style = pen.fillStyle) {
  Object.assign(pen, { lineWidth: width, strokeStyle: style, lineCap: "round", lineJoin: "round" });
  pen.stroke(new Path2D(path));
}

function tint(pen, path, alpha) {
  pen.globalAlpha = alpha;
  fill(pen, path);
  pen.globalAlpha = 1;
}

const SQUARE = "M0 0H1V1H0Z";
const DOOR = "M.12 .08H.88V.92H.12Z";
const CRATE = "M.2 .2H.8V.8H.2Z";

const ENTITY_GLYPHS = {
  wall: (pen) => fill(pen, SQUARE),
  floor: (pen) => tint(pen, SQUARE, 0.3),
  goal(pen) {
    fill(pen, SQUARE);
    pen.fillStyle = "#fff";
    stroke(pen, "M.36 .76V.25", 0.06);
    fill(pen, "M.36 .23L.74 .38L.36 .53Z");
  },
  lava(pen) {
    const wave = (y) => `M.17 ${y}q.11 -.13 .22 0t.22 0t.22 0`;
    stroke(pen, [0.3, 0.5, 0.7].map(wave).join(""), 0.05, "#a83800");
  },
  door(pen, { state }) {
    if (state === "open") return stroke(pen, "M.3 .08H.12V.92H.3M.7 .08H.88V.92H.7", 0.09);
    tint(pen, DOOR, state === "locked" ? 1 : 0.22);
    stroke(pen, DOOR, 0.09);
    if (state === "closed") return fill(pen, disc(0.69, 0.52, 0.065));
    pen.fillStyle = "#000000a0";
    pen.fill(new Path2D(`${disc(0.5, 0.42, 0.1)}M.47 .45L.43 .69H.57L.53 .45Z`));
  },
  key: (pen) => stroke(pen, `${disc(0.5, 0.29, 0.13)}M.5 .43V.84M.5 .82H.65M.5 .66H.62`, 0.095),
  ball: (pen) => fill(pen, disc(0.5, 0.5, 0.3)),
  box(pen, { contains }) {
    tint(pen, CRATE, 0.22);
    stroke(pen, contains ? CRATE : `${CRATE}M.2 .42H.8`, 0.08);
    if (!contains) return;
    pen.transform(0.52, 0, 0, 0.52, 0.24, 0.24);
    drawWhole(pen, entityLook(contains));
  },
  agent(pen, { direction, on }) {
    if (on) drawWhole(pen, entityLook(on));
    if (direction === "random") {
      fill(pen, disc(0.5, 0.5, 0.16));
      return fill(pen, "M.5 .08L.65 .27H.35ZM.92 .5L.73 .65V.35ZM.5 .92L.35 .73H.65ZM.08 .5L.27 .35V.65Z");
    }
    pen.translate(0.5, 0.5);
    pen.rotate((vocabulary().directions.indexOf(direction) * Math.PI) / 2);
    const arrow = "M.31 0L-.25 .25L-.13 0L-.25 -.25Z";
    fill(pen, arrow);
    stroke(pen, arrow, 0.08);
  },
};

export function entityLook(stated) {
  const entity = spelledOut(stated);
  const isRandom = entity.color === "random";
  const color = colors()[entity.kind === "lava" ? "lava" : isRandom ? "purple" : entity.color];
  if (entity.kind === "wall" && !isRandom) return { color, fill: color };
  const glyph = (pen) => {
    pen.fillStyle = isRandom ? rainbow(pen) : color;
    ENTITY_GLYPHS[entity.kind](pen, entity);
  };
  return { color, fill: entity.kind === "lava" ? color : null, glyph };
}

function rainbow(pen) {
  const gradient = pen.createConicGradient(0, 0.5, 0.5);
  RAINBOW.forEach((name, at) => gradient.addColorStop(at / (RAINBOW.length - 1), colors()[name]));
  return gradient;
}

const ACROSS = "M.22 .5H.78M.3 .42L.22 .5L.3 .58M.7 .42L.78 .5L.7 .58";
const UPRIGHT = "M.5 .22V.78M.42 .3L.5 .22L.58 .3M.42 .7L.5 .78L.58 .7";
const ARROWS = { H_ACT: ACROSS, V_ACT: UPRIGHT, CONTRACTILE: ACROSS + UPRIGHT };

export function materialLook(type) {
  const name = vocabulary().cellNames[type];
  if (name.startsWith("SLOPE")) return slopeLook(type);
  const glyph = ARROWS[name] && ((pen) => stroke(pen, ARROWS[name], 0.055, DARK_INK));
  return { color: colors()[name], fill: colors()[name], glyph, smallestGlyph: 16 };
}

function slopeLook(type) {
  const path = `M${vocabulary()
    .outlines[type].map(([x, y]) => `${x} ${1 - y}`)
    .join("L")}Z`;
  const color = colors().FIXED;
  return { color, glyph: (pen) => fill(Object.assign(pen, { fillStyle: color }), path) };
}

function drawWhole(pen, look) {
  pen.save();
  if (look.fill) fill(Object.assign(pen, { fillStyle: look.fill }), SQUARE);
  look.glyph?.(pen);
  pen.restore();
}

/** Draws a look over the whole of a square canvas, and returns the canvas. */
export function drawLook(canvas, look) {
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(canvas.width, canvas.height);
  drawWhole(pen, look);
  return canvas;
}
