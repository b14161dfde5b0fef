// Finds a slice through an overlap in which the outlines of both volumes show.

import { ask } from './api.js';
import { around, extentText } from './camera.js';
import { make } from './dom.js';
import { get } from './state.js';

/** @typedef {import('./state.js').Query} Query */

/** Those in which the daemon draws the first and the second of a slice's `outline`. */
export const OUTLINE_COLORS = ['#ff00c8', '#00c8ff'];
const VIEWS = ['z', 'y', 'x'];
const WIDENINGS = [1, 5, 25, 125];
const TRIAL_PIXELS = 64;

/**
 * How many pixels each outline has in a small slice.
 * @param {Query} query
 * @param {AbortSignal} signal
 */
async function outlineLengths(query, signal) {
  const size = { width: String(TRIAL_PIXELS), height: String(TRIAL_PIXELS) };
  const response = await ask('slice', { ...query, ...size, volume: get('volume') }, signal);
  const pen = make('canvas', size).getContext('2d');
  if (!pen) return [];
  pen.drawImage(await createImageBitmap(await response.blob()), 0, 0);
  const pixels = new DataView(pen.getImageData(0, 0, TRIAL_PIXELS, TRIAL_PIXELS).data.buffer);
  const colors = Array.from({ length: TRIAL_PIXELS ** 2 }, (_, i) => pixels.getUint32(4 * i) >>> 8);
  return OUTLINE_COLORS.map((color) => colors.filter((one) => one === parseInt(color.slice(1), 16)).length);
}

/**
 * The closest look that has the edges of both volumes, from the side that has most of them. Failing that, as for two
 * volumes in the very same place, it is the closest with any edge. With none, it has no outline.
 * @param {string} origin
 * @param {string[]} volumes
 * @param {number} side Of the narrowest window to try, in mm.
 * @param {AbortSignal} signal
 * @returns {Promise<Query>}
 */
export async function frameOverlap(origin, volumes, side, signal) {
  const names = [...new Set(volumes)];
  /** @type {(view: string, factor: number) => Query} */
  const look = (view, factor) => ({ view, origin, window: extentText(around([0, 0], [side * factor, side * factor])) });
  /** @type {Query | null} */
  let partial = null;
  for (const factor of WIDENINGS) {
    const trials = VIEWS.map((view) => ({ ...look(view, factor), outline: names.join() }));
    // A failure is left for the picture to report.
    const lengths = await Promise.all(trials.map((trial) => outlineLengths(trial, signal).catch(() => [0, 0])));
    const shortest = lengths.map((pair) => Math.min(...pair.slice(0, names.length)));
    if (Math.max(...shortest) > 0) return trials[shortest.indexOf(Math.max(...shortest))];
    partial = partial || trials.find((_, i) => Math.max(...lengths[i]) > 0) || null;
  }
  return partial || { ...look('z', 1), outline: '' };
}
