// Draws frames with their axes and colour bar, for the screen and for a saved picture. Sizes are CSS pixels.

import { sizeOf } from './camera.js';
import { degreeTicks, linearTicks, logTicks } from './ticks.js';

/**
 * @typedef {import('./frame.js').Frame} Frame
 * @typedef {import('./ticks.js').Tick} Tick
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{width: number, height: number, plot: Box, bar: Box}} Layout
 * @typedef {{ink: string, paper: string, font: string}} Look
 */

const NARROW = 560;
const TICK = 4;
const COMPASS = [
  { name: 'x', color: '#ff8a80' },
  { name: 'y', color: '#8be09a' },
  { name: 'z', color: '#8ab8ff' },
];

/**
 * The colour bar stands to the right of a wide figure, and lies below a narrow one.
 * @param {number} width
 * @param {number} height
 * @param {boolean} withBar
 * @returns {Layout}
 */
export function layOut(width, height, withBar) {
  const narrow = width < NARROW;
  const right = withBar && !narrow ? 88 : 14;
  const bottom = withBar && narrow ? 90 : 42;
  const plot = { x: 64, y: 12, width: Math.max(16, width - 64 - right), height: Math.max(16, height - 12 - bottom) };
  const bar = narrow
    ? { ...plot, y: height - 46, height: 8 }
    : { ...plot, x: plot.x + plot.width + 12, width: 12 };
  return { width, height, plot, bar };
}

/** @type {(plot: Box, extent: number[], point: number[]) => number[]} */
export const toScreen = (plot, extent, [u, v]) => [
  plot.x + ((u - extent[0]) / sizeOf(extent)[0]) * plot.width,
  plot.y + ((extent[3] - v) / sizeOf(extent)[1]) * plot.height,
];

/** @type {(plot: Box, extent: number[], position: number[]) => number[]} */
export const fromScreen = (plot, extent, [x, y]) => [
  extent[0] + ((x - plot.x) / plot.width) * sizeOf(extent)[0],
  extent[3] - ((y - plot.y) / plot.height) * sizeOf(extent)[1],
];

/** @type {(pen: Pen, box: Box, ticks: Tick[], title: string) => void} */
function drawScaleBelow(pen, box, ticks, title) {
  const y = box.y + box.height;
  pen.textAlign = 'center';
  for (const { at, label } of ticks) {
    const x = Math.round(box.x + at * (box.width - 1));
    const overhang = Math.max(0, x + pen.measureText(label).width / 2 - (box.x + box.width + 12));
    pen.fillRect(x, y, 1, TICK);
    pen.fillText(label, x - overhang, y + 13);
  }
  pen.fillText(title, box.x + box.width / 2, y + 30);
}

/** @type {(pen: Pen, box: Box, ticks: Tick[], title: string, side: -1 | 1) => void} */
function drawScaleBeside(pen, box, ticks, title, side) {
  const x = side < 0 ? box.x : box.x + box.width;
  pen.textAlign = side < 0 ? 'right' : 'left';
  for (const { at, label } of ticks) {
    const y = Math.round(box.y + (1 - at) * (box.height - 1));
    pen.fillRect(x, y, side * TICK, 1);
    pen.fillText(label, x + side * (TICK + 2), y + 1, 42);
  }
  pen.save();
  pen.translate(x + side * 55, box.y + box.height / 2);
  pen.rotate(-Math.PI / 2);
  pen.textAlign = 'center';
  pen.fillText(title, 0, 0);
  pen.restore();
}

/** @type {(pen: Pen, plot: Box, extent: number[], axes: Frame['axes']) => void} */
function drawAxes(pen, plot, extent, axes) {
  const room = [plot.width / 70, plot.height / 48];
  const [across, upright] = axes.map(({ name, unit, offset }, i) => ({
    ticks: (unit === '°' ? degreeTicks : linearTicks)(extent[2 * i] + offset, extent[2 * i + 1] + offset, room[i]),
    title: unit ? `${name} (${unit})` : name,
  }));
  drawScaleBelow(pen, plot, across.ticks, across.title);
  drawScaleBeside(pen, plot, upright.ticks, upright.title, -1);
}

/** @type {(pen: Pen, bar: Box, tone: import('./frame.js').Tone) => void} */
function drawColorBar(pen, bar, { scale, limits, colors, unit }) {
  const upright = bar.height > bar.width;
  const gradient = upright
    ? pen.createLinearGradient(0, bar.y + bar.height, 0, bar.y)
    : pen.createLinearGradient(bar.x, 0, bar.x + bar.width, 0);
  colors.forEach((color, i) => gradient.addColorStop(i / (colors.length - 1), color));
  pen.save();
  pen.fillStyle = gradient;
  pen.fillRect(bar.x, bar.y, bar.width, bar.height);
  pen.restore();
  drawOutline(pen, bar);
  const ticksOf = scale === 'log' ? logTicks : linearTicks;
  const ticks = ticksOf(limits[0], limits[1], upright ? bar.height / 44 : bar.width / 52);
  if (upright) drawScaleBeside(pen, bar, ticks, unit, 1);
  else drawScaleBelow(pen, bar, ticks, unit);
}

/** @type {(pen: Pen, box: Box) => void} */
function drawOutline(pen, box) {
  pen.save();
  pen.globalAlpha = 0.4;
  pen.strokeRect(box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
  pen.restore();
}

/** @type {(pen: Pen, plot: Box, extent: number[], frames: Frame[]) => void} */
function drawFrames(pen, plot, extent, frames) {
  /** @param {Frame} frame */
  const grain = (frame) => sizeOf(frame.extent)[0] / frame.bitmap.width;
  for (const frame of [...frames].sort((a, b) => grain(b) - grain(a))) {
    const [left, top] = toScreen(plot, extent, [frame.extent[0], frame.extent[3]]);
    const [right, bottom] = toScreen(plot, extent, [frame.extent[1], frame.extent[2]]);
    pen.imageSmoothingEnabled = frame.tone !== null; // a blend of two materials' colours would be a third
    pen.drawImage(frame.bitmap, left, top, right - left, bottom - top);
  }
}

/**
 * Which way x, y and z point, for a view that is along none of them.
 * @type {(pen: Pen, plot: Box, plane: import('./camera.js').Plane) => void}
 */
function drawCompass(pen, plot, { u, v }) {
  pen.translate(plot.x + 46, plot.y + plot.height - 46);
  pen.fillStyle = '#000a';
  pen.beginPath();
  pen.arc(0, 0, 38, 0, 2 * Math.PI);
  pen.fill();
  pen.textAlign = 'center';
  pen.lineWidth = 1.5;
  COMPASS.forEach(({ name, color }, i) => {
    pen.strokeStyle = pen.fillStyle = color;
    pen.beginPath();
    pen.moveTo(0, 0);
    pen.lineTo(22 * u[i], -22 * v[i]);
    pen.stroke();
    pen.fillText(name, 30 * u[i], -30 * v[i]);
  });
}

/**
 * A sight that shows on any colour and leaves its centre clear.
 * @type {(pen: Pen, position: number[]) => void}
 */
function drawMark(pen, [x, y]) {
  pen.beginPath();
  pen.arc(x, y, 7, 0, 2 * Math.PI);
  for (const [dx, dy] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) {
    pen.moveTo(x + 7 * dx, y + 7 * dy);
    pen.lineTo(x + 14 * dx, y + 14 * dy);
  }
  pen.strokeStyle = '#000';
  pen.lineWidth = 4;
  pen.stroke();
  pen.strokeStyle = '#4de1ff';
  pen.lineWidth = 2;
  pen.stroke();
}

/**
 * The way of a ray through an r–z map: from the origin, through a mark and on.
 * @type {(pen: Pen, from: number[], through: number[]) => void}
 */
function drawRay(pen, [x, y], [markX, markY]) {
  const beyond = 1 + 1e4 / Math.max(1, Math.hypot(markX - x, markY - y));
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x + beyond * (markX - x), y + beyond * (markY - y));
  pen.strokeStyle = '#4de1ff';
  pen.lineWidth = 1;
  pen.stroke();
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} density Its pixels to a CSS pixel.
 * @param {Layout} layout
 * @param {Look} look
 * @param {{frames: Frame[], extent: number[], marks: number[][]} | null} content
 */
export function drawFigure(canvas, density, layout, look, content) {
  const [width, height] = [layout.width, layout.height].map((length) => Math.round(length * density));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext('2d');
  if (!pen) return;
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.fillStyle = look.paper;
  pen.fillRect(0, 0, layout.width, layout.height);
  if (!content) return;

  const { frames, extent, marks } = content;
  const { axes, plane, tone, query } = frames[frames.length - 1];
  const { plot } = layout;
  pen.font = `11px ${look.font}`;
  pen.textBaseline = 'middle';
  pen.fillStyle = pen.strokeStyle = look.ink;
  drawOutline(pen, plot);
  drawAxes(pen, plot, extent, axes);
  if (tone) drawColorBar(pen, layout.bar, tone);

  pen.save();
  pen.beginPath();
  pen.rect(plot.x, plot.y, plot.width, plot.height);
  pen.clip();
  pen.fillStyle = tone && !query.minus ? tone.colors[0] : '#fff';
  pen.fill();
  drawFrames(pen, plot, extent, frames);
  for (const position of marks.map((point) => toScreen(plot, extent, point))) {
    if (query.axes) drawRay(pen, toScreen(plot, extent, [0, 0]), position);
    drawMark(pen, position);
  }
  if (plane && (query.direction || query.up)) drawCompass(pen, plot, plane);
  pen.restore();
}
