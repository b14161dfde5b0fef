// Where the detector is in the rendered volume: what a turn goes around, and how far a slice can move.

import { askJson } from './api.js';
import { get, watch } from './state.js';
import { dot } from './vector.js';

let bounds = { min: [0, 0, 0], max: [0, 0, 0] };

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

/** @param {() => void} onChange */
export function startBounds(onChange) {
  watch(
    () => ({ volume: get('volume'), limit: '0' }),
    async (query, signal) => {
      // The picture reports a volume or a geometry that is not there.
      const reply = await askJson('volumes', query, signal).catch(() => null);
      if (reply) bounds = reply.frame;
      onChange();
    },
  );
}
