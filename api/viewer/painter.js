// Keeps the picture up with the view: a coarse frame at once, and finer ones when the view rests.
//
// One request is under way at a time. A change of view cancels it, unless it is coarse and a gesture made the
// change: those are quick, and cancelling each would show nothing until the hand stops.

import { ask, sleep, wasCancelled } from './api.js';
import { extentText, isAngular, isPlanar, widened } from './camera.js';
import { extentOf, fetchFrame } from './frame.js';
import { PLANE, pictureEndpoint, samples, sizeQuery, toneQuery, valueQuery } from './query.js';
import { get, numbers, subject } from './state.js';

/**
 * @typedef {import('./frame.js').Frame} Frame
 * @typedef {import('./state.js').Query} Query
 *
 * @typedef {object} Target What the screen should show.
 * @property {string} endpoint
 * @property {Query} query
 * @property {string} window
 * @property {string} samples
 * @property {number[]} size CSS pixels.
 * @property {string} content Equal for targets that differ only in window and size.
 * @property {string} scene Equal for targets that differ only in those and in their plane.
 */

const COARSE_MS = 40;
const FEWEST_PIXELS = 64 * 64;
const REST_MS = 120;
/** A frame that is likely to take longer is preceded by one of a third of its width. */
const STEP_MS = 500;
/** A dense screen gets all its pixels if they are likely to take no longer. */
const DENSE_MS = 2000;

/** What there is to show. `frames` share their content, and the newest is last. */
export const picture = {
  /** @type {Frame[]} */
  frames: [],
  /** Whether the frames are of what the state now asks for, in some window. */
  current: false,
  sharp: false,
  /** @type {unknown} */
  error: null,
};

/** @type {Target | null} */
let wanted = null;
/** @type {Target | null} */
let shown = null;
/** @type {{controller: AbortController, coarse: boolean} | null} */
let running = null;
let lastChange = 0;
let pixelsPerMs = 400;
let defaultWindow = { content: '', extent: [0, 1, 0, 1] };
/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener Called when `picture` has changed. */
export const onPicture = (listener) => listeners.push(listener);

/** @param {Partial<typeof picture>} changes */
function publish(changes) {
  Object.assign(picture, changes);
  picture.current = shown !== null && wanted !== null && shown.content === wanted.content;
  listeners.forEach((listener) => listener());
}

/**
 * The part of the plane that a screen of this size shows, or null while that is not known.
 * @param {number[]} size
 */
export function visibleExtent([width, height]) {
  const known = wanted !== null && defaultWindow.content === wanted.content;
  const extent = get('window') ? numbers('window', 4) : known && defaultWindow.extent;
  if (!extent || extent[0] >= extent[1] || extent[2] >= extent[3]) return null;
  return isPlanar() ? widened(extent, width / height) : extent;
}

/** @param {Target} target */
const fewestSamples = ({ endpoint }) => (endpoint === 'grid' ? '1' : '');

/**
 * The scale and limits of the last frame, so that colours hold still until the sharp frame comes.
 * @param {Target} target
 * @returns {Query}
 */
function heldTone(target) {
  const last = picture.frames[picture.frames.length - 1];
  if (!shown || shown.scene !== target.scene || !last.tone || target.query.limits) return {};
  const [low, high] = last.tone.limits;
  return low < high ? { scale: last.tone.scale, limits: `${low},${high}` } : {};
}

/**
 * @param {Target} target
 * @param {string} window
 * @param {number} density Pixels to a CSS pixel.
 * @param {boolean} last Whether nothing finer follows.
 * @param {AbortSignal} signal
 */
async function paint(target, window, density, last, signal) {
  const [width, height] = target.size.map((length) => Math.max(1, Math.round(length * density)));
  const samples = last ? target.samples : fewestSamples(target);
  const tone = last ? {} : heldTone(target);
  const query = { ...target.query, ...sizeQuery(target.endpoint, window, [width, height]), samples, ...tone };
  const frame = await fetchFrame(target.endpoint, query, signal);
  signal.throwIfAborted();
  // A grid's last frame has far more lines than its coarse ones, and so tells nothing of their pace.
  if (!last || target.endpoint !== 'grid') {
    pixelsPerMs = (width * height * Number(samples || 1) ** 2) / Math.max(frame.traceMs, 0.1);
  }
  // While the view moves, the last sharp frame still serves for the part that it covers.
  const keep = !last && shown !== null && shown.content === target.content && picture.frames.length > 0;
  shown = target;
  publish({ frames: keep ? [picture.frames[0], frame] : [frame], sharp: last, error: null });
}

/**
 * @param {Target} target
 * @param {{controller: AbortController, coarse: boolean}} job
 */
async function paintInSteps(target, job) {
  const { signal } = job.controller;
  if (!target.window && defaultWindow.content !== target.content) {
    /** @type {Query} */
    const small = target.endpoint === 'grid' ? { bins: '8,8', samples: '1', format: 'png' } : { width: '8' };
    const response = await ask(target.endpoint, { ...target.query, ...small }, signal);
    defaultWindow = { content: target.content, extent: extentOf(response) };
  }
  if (target !== wanted) return;
  const extent = visibleExtent(target.size);
  const window = extent ? extentText(extent) : target.window; // the daemon says what is wrong with a bad one
  const area = target.size[0] * target.size[1];
  /** @param {number} density */
  const likelyMs = (density) => (area * density ** 2) / pixelsPerMs;

  let density = Math.min(1, Math.sqrt(Math.max(FEWEST_PIXELS, pixelsPerMs * COARSE_MS) / area));
  await paint(target, window, density, false, signal);
  job.coarse = false;
  while (target === wanted && performance.now() < lastChange + REST_MS) await sleep(10);
  while (target === wanted) {
    const dense = target.endpoint !== 'grid' && likelyMs(devicePixelRatio) < DENSE_MS;
    const finest = dense ? Math.max(1, Math.min(devicePixelRatio, 3)) : 1;
    density = likelyMs(finest) > STEP_MS && 4 * density < finest ? 3 * density : finest;
    await paint(target, window, density, density === finest, signal);
    if (density === finest) return;
  }
}

async function run() {
  /** @type {Target | null} */
  let done = null;
  while (wanted && wanted !== done) {
    done = wanted;
    running = { controller: new AbortController(), coarse: true };
    try {
      await paintInSteps(done, running);
    } catch (error) {
      if (wasCancelled(error) || done !== wanted) continue;
      shown = null;
      publish({ frames: [], sharp: false, error });
    }
  }
  running = null;
}

/** Waits until the picture is done, for work that should not take the server's time from it. */
export async function afterPicture() {
  do await sleep(REST_MS);
  while (running);
}

/**
 * @param {number[]} size
 * @returns {Target}
 */
function targetOf(size) {
  const endpoint = pictureEndpoint();
  const query = { ...valueQuery(), ...toneQuery() };
  const offPlane = Object.entries(query).filter(([key]) => !PLANE.includes(key));
  return {
    endpoint,
    query,
    window: get('window'),
    samples: samples(),
    size,
    content: JSON.stringify([subject(), endpoint, query]),
    scene: JSON.stringify([subject(), endpoint, offPlane, isAngular()]),
  };
}

/**
 * Brings the picture into line with the state.
 * @param {number[] | null} size In CSS pixels; null while no picture is on show.
 */
export function repaint(size) {
  const target = size && targetOf(size);
  if (JSON.stringify(target) === JSON.stringify(wanted)) return;
  const gesture = target !== null && wanted !== null && target.scene === wanted.scene;
  // The last picture stays until the next comes, unless only one of the two is an r–z map.
  const stays = target !== null && wanted !== null && (target.endpoint === 'grid') === (wanted.endpoint === 'grid');
  wanted = target;
  lastChange = performance.now();
  if (running && !(running.coarse && gesture)) running.controller.abort();
  if (!stays) shown = null;
  publish({ sharp: false, error: null, frames: stays ? picture.frames : [] });
  if (!running) run();
}
