// Mouse, touch and keyboard on the picture.

import { depthSpan } from './bounds.js';
import { centreOf, isPlanar, pan, plane, pointInPlane, stretch, turn, zoom } from './camera.js';
import { afterPause, find, findAs } from './dom.js';
import { canvas, extentOnShow, plotSize, pointAt, redraw } from './map.js';
import { pictureEndpoint } from './query.js';
import { change, get, glide, settle } from './state.js';
import { along, clamp, dot } from './vector.js';

const CLICK_SLOP_PIXELS = 4;
const RADIANS_PER_PIXEL = 0.006;
const KEY_PIXELS = 40;
const ZOOM_STEP = 1.5;
/** @type {Record<string, number[]>} Rightwards and downwards. */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {Map<number, number[]>} The position of each pointer that is down. */
const pointers = new Map();
let drag = { moved: false, turning: false, pivot: [0, 0, 0] };
const settleSoon = afterPause(300, () => pointers.size === 0 && settle());

/** @param {MouseEvent} event */
export function positionOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** A slice or a depth range is tied to the image plane, which therefore has to turn with the view. */
const tiedToPlane = () => pictureEndpoint() === 'slice' || get('range') !== '';

/** The point in the middle of the picture, half way through what is counted. */
function pivot() {
  const { origin, w } = plane();
  const middle = pointInPlane(centreOf(extentOnShow() || [0, 0, 0, 0]));
  const [near, far] = depthSpan(w);
  return tiedToPlane() ? middle : along(middle, w, (near + far) / 2 - dot(origin, w));
}

/** @param {(extent: number[]) => import('./state.js').Query} move */
function steer(move) {
  const extent = extentOnShow();
  if (!extent) return;
  glide(move(extent));
  settleSoon();
}

/** @param {number[]} pixels By which the picture moves rightwards and downwards. */
const panBy = ([dx, dy]) => steer((extent) => pan(extent, [-dx / plotSize()[0], dy / plotSize()[1]]));

/** @type {(magnification: number, position?: number[] | null) => void} */
const zoomBy = (magnification, position = null) =>
  steer((extent) => zoom(extent, magnification, (position && pointAt(position)) || undefined));

/** @type {(pixels: number[], about: number[]) => void} */
const turnBy = ([dx, dy], about) =>
  steer((extent) => turn(extent, about, [dx * RADIANS_PER_PIXEL, -dy * RADIANS_PER_PIXEL], tiedToPlane()));

const fit = () => change({ window: '' });

/** @param {number[] | null} position */
function pick(position) {
  const point = pointAt(position);
  const extent = extentOnShow();
  if (!point || !extent) return;
  const before = plotSize();
  glide({ pick: point.join() });
  // The table takes room from the picture. A close look keeps its scale, and the point stays in sight.
  const shares = plotSize().map((length, i) => length / before[i]);
  if (shares[0] < 1 && get('window') && isPlanar()) glide(stretch(extent, shares, point));
  settle();
}

/** @param {PointerEvent} event */
function press(event) {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, positionOf(event));
  const otherTool = event.shiftKey || event.button === 2;
  const turning = findAs('tool-turn', HTMLInputElement).checked !== otherTool && isPlanar();
  drag = { moved: pointers.size > 1 || event.button !== 0, turning, pivot: pivot() };
}

/** @param {PointerEvent} event */
function move(event) {
  const from = pointers.get(event.pointerId);
  if (!from) return;
  const to = positionOf(event);
  const step = [to[0] - from[0], to[1] - from[1]];
  if (!drag.moved && Math.hypot(...step) < CLICK_SLOP_PIXELS) return;
  drag.moved = true;
  pointers.set(event.pointerId, to);
  const other = [...pointers.values()].find((position) => position !== to);
  if (other) {
    /** @param {number[]} position */
    const reach = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
    zoomBy(reach(to) / reach(from), other);
  } else if (drag.turning) {
    turnBy(step, drag.pivot);
  } else {
    panBy(step);
  }
}

/** @param {PointerEvent} event */
function release(event) {
  if (!pointers.delete(event.pointerId)) return;
  if (drag.moved) settle();
  else if (event.type === 'pointerup') pick(positionOf(event));
}

/** @param {WheelEvent} event */
function scroll(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  const rate = event.ctrlKey ? 0.01 : 0.002; // a touchpad's pinch comes as small steps with Ctrl
  zoomBy(Math.exp(clamp(-pixels * rate, -0.7, 0.7)), positionOf(event));
}

/** @type {Record<string, () => void>} */
const KEYS = {
  '+': () => zoomBy(ZOOM_STEP),
  '=': () => zoomBy(ZOOM_STEP),
  '-': () => zoomBy(1 / ZOOM_STEP),
  0: fit,
  Home: fit,
  Enter: () => pick(null),
  Escape: () => change({ pick: '' }),
};

/** @param {KeyboardEvent} event */
function type(event) {
  const arrow = ARROWS[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || event.key in KEYS)) return;
  event.preventDefault();
  if (!arrow) KEYS[event.key]();
  else if (event.shiftKey && isPlanar()) turnBy(arrow.map((sign) => (sign * KEY_PIXELS) / 2), pivot());
  else panBy(arrow.map((sign) => -sign * KEY_PIXELS));
  redraw();
}

export function startGestures() {
  canvas.addEventListener('pointerdown', press);
  canvas.addEventListener('pointermove', move);
  canvas.addEventListener('pointerup', release);
  canvas.addEventListener('pointercancel', release);
  canvas.addEventListener('wheel', scroll, { passive: false });
  canvas.addEventListener('keydown', type);
  canvas.addEventListener('contextmenu', (event) => event.preventDefault());
  find('zoom-in').addEventListener('click', KEYS['+']);
  find('zoom-out').addEventListener('click', KEYS['-']);
  find('zoom-fit').addEventListener('click', fit);
}
