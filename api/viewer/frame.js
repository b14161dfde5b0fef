// One picture from the daemon, with what its headers say about it.

import { ask } from './api.js';
import { isPlanar, plane } from './camera.js';
import { symbol } from './format.js';
import { dot } from './vector.js';

/**
 * @typedef {import('./state.js').Query} Query
 * @typedef {{scale: string, limits: number[], colors: string[], unit: string}} Tone
 * @typedef {{name: string, unit: string, offset: number}} Axis `offset` makes a coordinate the volume's own.
 * @typedef {{volumes: string[], point: string, stake: number, unit: string}} Hint An overlap that an answer depends on.
 *
 * @typedef {object} Frame
 * @property {ImageBitmap} bitmap
 * @property {Query} query All that was asked for.
 * @property {number[]} extent
 * @property {Axis[]} axes Rightwards, then upwards.
 * @property {import('./camera.js').Plane | null} plane Null in a map of angles or of r and z.
 * @property {Tone | null} tone Null in a slice.
 * @property {number} lines Through each cell of a grid, and 0 in any other picture.
 * @property {number} traceMs
 * @property {number} totalMs
 * @property {string} backend
 * @property {Hint | null} overlap The worst one that the picture depends on.
 */

/** @type {Record<string, string>} */
const ANGLE_UNITS = { eta: '', theta: '°', phi: '°' };

/** @type {(response: Response, name: string) => string} */
const header = (response, name) => response.headers.get(`X-Xray-${name}`) || '';

/** @param {Response} response */
export const extentOf = (response) => header(response, 'Window').split(',').map(Number);

/**
 * @param {Response} response
 * @returns {Tone | null}
 */
function toneOf(response) {
  if (!header(response, 'Scale')) return null;
  return {
    scale: header(response, 'Scale'),
    limits: header(response, 'Limits').split(',').map(Number),
    colors: header(response, 'Colors').split(','),
    unit: symbol(header(response, 'Unit')),
  };
}

/**
 * @param {Response} response Of a picture or a budget.
 * @returns {Hint | null}
 */
export function overlapOf(response) {
  if (!header(response, 'Overlap')) return null;
  const fields = Object.fromEntries(new URLSearchParams(header(response, 'Overlap')));
  const unit = symbol(header(response, 'Unit'));
  return { volumes: [fields.first, fields.second], point: fields.point, stake: Number(fields.stake), unit };
}

/**
 * Asks for a picture of the present view.
 * @param {string} endpoint
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<Frame>}
 */
export async function fetchFrame(endpoint, query, signal) {
  const viewed = isPlanar() ? plane() : null;
  const offsets = viewed ? [dot(viewed.origin, viewed.u), dot(viewed.origin, viewed.v)] : [0, 0];
  const start = performance.now();
  const response = await ask(endpoint, query, signal);
  const bitmap = await createImageBitmap(await response.blob());
  const trace = /trace;dur=([\d.]+)/.exec(response.headers.get('Server-Timing') || '');
  const totalMs = performance.now() - start;
  return {
    bitmap,
    query,
    extent: extentOf(response),
    axes: header(response, 'Axes')
      .split(',')
      .map((name, i) => ({ name: symbol(name), unit: ANGLE_UNITS[name] ?? 'mm', offset: offsets[i] })),
    plane: viewed,
    tone: toneOf(response),
    lines: endpoint === 'grid' ? Number(header(response, 'Samples')) : 0,
    traceMs: trace ? Number(trace[1]) : totalMs,
    totalMs,
    backend: header(response, 'Backend'),
    overlap: overlapOf(response),
  };
}
