// Where the detector is in the rendered volume: the side to open it from, what a turn goes around, and
// how far a slice can move.

import { askJson } from './api.js';
import { get, glide, settle, subject, watch } from './state.js';
import { dot } from './vector.js';

/** Any of these in a link fixes the side, even without `view`. */
const AIMING = ['view', 'direction', 'up', 'origin', 'source', 'window', 'range', 'pick'];
/** A view along z is the usual one. Another must show so many times its area; of two alike, y has z lying down. */
const HANDICAPS = { y: 2, x: 2.4 };

let bounds = { min: [0, 0, 0], max: [0, 0, 0] };
let opened = '';

/** Whether the picture should wait, since the geometry is new and its side is not yet known. */
export const isChoosingSide = () => opened !== subject() && !AIMING.some(get);

/** The view that shows most of the detector, or '' for the default. */
function bestSide() {
  const [x, y, z] = bounds.max.map((high, i) => high - bounds.min[i]);
  const areas = { z: x * y, y: (z * x) / HANDICAPS.y, x: (y * z) / HANDICAPS.x };
  if (areas.z >= Math.max(areas.y, areas.x)) return '';
  return areas.y >= areas.x ? 'y' : 'x';
}

/**
 * The least and the greatest distance of the detector along a unit vector.
 * @param {number[]} direction
 */
export function depthSpan(direction) {
  const { min, max } = bounds;
  const middle = (dot(min, direction) + dot(max, direction)) / 2;
  const half = dot(max.map((high, i) => high - min[i]), direction.map(Math.abs)) / 2;
  return [middle - half, middle + half];
}

export function startBounds() {
  watch(
    () => ({ volume: get('volume'), limit: '0' }),
    async (query, signal) => {
      // The picture reports a volume or a geometry that is not there.
      const reply = await askJson('volumes', query, signal).catch(() => null);
      if (signal.aborted) return;
      if (reply) bounds = reply.frame;
      const view = reply && isChoosingSide() ? bestSide() : '';
      opened = subject();
      glide(view ? { view } : {}); // even with no change, this tells the picture and the slider
      if (view) settle({ replace: true });
    },
  );
}
