// Paints a grid of cells. Flat colours are one scaled bitmap, so a large world costs little more than a small.

import { drawLook } from "./looks.js";
import { colors } from "./theme.js";

const SMALLEST_GLYPH = 8;
const SMALLEST_LINED = 6;

export class Tiles {
  #looks = [null];
  #bitmaps = {};

  constructor(width, height) {
    Object.assign(this, { width, height, cells: new Uint32Array(width * height) });
  }

  /** Returns the number that stands for a look in `set`. */
  addLook(look) {
    return this.#looks.push(look) - 1;
  }

  set(x, y, lookNumber) {
    this.cells[y * this.width + x] = lookNumber;
  }

  paint(pen, camera) {
    const sheet = camera.rect(0, 0, this.width, this.height);
    const isClose = camera.size >= SMALLEST_GLYPH;
    const field = isClose ? "fill" : "color";
    pen.fillStyle = colors().edge;
    pen.fillRect(sheet[0] - 1, sheet[1] - 1, sheet[2] + 2, sheet[3] + 2);
    pen.imageSmoothingEnabled = camera.size < 1;
    pen.drawImage((this.#bitmaps[field] ??= this.#bitmap(field)), ...sheet);
    if (isClose) this.#paintGlyphs(pen, camera);
    if (camera.size >= SMALLEST_LINED) this.#paintLines(pen, camera);
  }

  #bitmap(field) {
    const { width, height } = this;
    const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)).concat(255);
    const bytes = this.#looks.flatMap((look) => channels(look?.[field] ?? colors().paper));
    const palette = new Uint32Array(Uint8Array.from(bytes).buffer);
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++)
        pixels[(height - 1 - y) * width + x] = palette[this.cells[y * width + x]];
    }
    const bitmap = new OffscreenCanvas(width, height);
    bitmap.getContext("2d").putImageData(image, 0, 0);
    return bitmap;
  }

  #paintGlyphs(pen, camera) {
    const [xMin, yMin, xEnd, yEnd] = camera.visible(this);
    const [left, bottom, size] = [camera.x(0), camera.y(0), camera.size];
    const sprites = [];
    for (let y = yMin; y < yEnd; y++) {
      for (let x = xMin; x < xEnd; x++) {
        const number = this.cells[y * this.width + x];
        const look = this.#looks[number];
        if (!look?.glyph || size < (look.smallestGlyph ?? 0) * devicePixelRatio) continue;
        sprites[number] ??= drawLook(new OffscreenCanvas(size, size), look).transferToImageBitmap();
        pen.drawImage(sprites[number], left + x * size, bottom - (y + 1) * size);
      }
    }
    sprites.forEach((sprite) => sprite.close());
  }

  #paintLines(pen, camera) {
    const [xMin, yMin, xEnd, yEnd] = camera.visible(this);
    const [left, top, width, height] = camera.rect(xMin, yMin, xEnd - xMin, yEnd - yMin);
    pen.fillStyle = colors().line;
    for (let x = Math.max(xMin, 1); x < xEnd; x++) pen.fillRect(camera.x(x), top, 1, height);
    for (let y = Math.max(yMin, 1); y < yEnd; y++) pen.fillRect(left, camera.y(y), width, 1);
  }
}
