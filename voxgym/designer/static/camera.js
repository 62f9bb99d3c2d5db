// Maps y-up cells to the pixels of a canvas, which are the screen's own pixels.

const [FARTHEST, NEAREST, NEAREST_FIT] = [0.1, 160, 72];
const MARGIN = 44;

export class Camera {
  zoom = 32; // pixels along a cell
  center = [0, 0]; // in cells

  constructor(canvas) {
    this.canvas = canvas;
  }

  /** Whole pixels where it matters, so that cells and their lines stay sharp. */
  get size() {
    return this.zoom < 3 ? this.zoom : Math.floor(this.zoom);
  }

  x(cellX) {
    return Math.round(this.canvas.width / 2 - this.center[0] * this.size) + cellX * this.size;
  }

  y(cellY) {
    return Math.round(this.canvas.height / 2 + this.center[1] * this.size) - cellY * this.size;
  }

  /** `[left, top, width, height]` of a block of cells. */
  rect(x, y, width = 1, height = 1) {
    return [this.x(x), this.y(y + height), width * this.size, height * this.size];
  }

  /** The point, in cells, under a pointer. */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const [x, y] = [(clientX - left) * devicePixelRatio, (clientY - top) * devicePixelRatio];
    return [(x - this.x(0)) / this.size, (this.y(0) - y) / this.size];
  }

  /** `[xMin, yMin, xEnd, yEnd]`, the cells of a grid that are in sight. */
  visible({ width, height }) {
    return [
      Math.max(0, Math.floor(-this.x(0) / this.size)),
      Math.max(0, Math.floor((this.y(0) - this.canvas.height) / this.size)),
      Math.min(width, Math.ceil((this.canvas.width - this.x(0)) / this.size)),
      Math.min(height, Math.ceil(this.y(0) / this.size)),
    ];
  }

  fit({ width, height }, margin = MARGIN) {
    const room = (pixels) => pixels - 2 * margin * devicePixelRatio;
    const zoom = Math.min(room(this.canvas.width) / width, room(this.canvas.height) / height);
    this.zoom = Math.max(FARTHEST, Math.min(zoom, NEAREST_FIT * devicePixelRatio));
    this.center = [width / 2, height / 2];
  }

  /** Zooms, keeping `point` where it is on the screen. */
  zoomBy(factor, point = this.center) {
    const before = this.size;
    this.zoom = Math.max(FARTHEST, Math.min(this.zoom * factor, NEAREST * devicePixelRatio));
    this.center = this.center.map((at, axis) => point[axis] + ((at - point[axis]) * before) / this.size);
  }

  /** Slides the view as little as it takes to show a block of cells, or some of a block that does not fit. */
  reveal([xMin, yMin, xMax, yMax]) {
    const along = (at, low, end, pixels) => {
      const half = Math.max(pixels / 2 - MARGIN * devicePixelRatio, 0) / this.size;
      const [least, most] = [end - half, low + half].sort((a, b) => a - b);
      return Math.min(Math.max(at, least), most);
    };
    const [x, y] = this.center;
    this.center = [along(x, xMin, xMax + 1, this.canvas.width), along(y, yMin, yMax + 1, this.canvas.height)];
  }

  /** Slides the world by CSS pixels. */
  pan(right, down) {
    const cells = devicePixelRatio / this.size;
    this.center = [this.center[0] - right * cells, this.center[1] + down * cells];
  }
}
