// Round values to mark along an axis or a colour bar.

import { fixed, significant } from './format.js';

/** @typedef {{at: number, label: string}} Tick `at` is 0 at the low end and 1 at the high end. */

/**
 * @param {number} low
 * @param {number} high
 * @param {number} most How many labels there is room for.
 * @param {number[]} steps The round steps within a power of ten.
 * @returns {Tick[]}
 */
export function linearTicks(low, high, most, steps = [1, 2, 5, 10]) {
  if (!(high > low)) return [];
  const least = (high - low) / Math.max(most, 2);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * (steps.find((factor) => factor * power >= least) || 10);
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.min(Math.floor(high / step + 1e-9) - first + 1, 100);
  const tiny = Math.max(-low, high) < 1e-3;
  return Array.from({ length: count }, (_, i) => (first + i) * step).map((value) => ({
    at: (value - low) / (high - low),
    label: tiny ? significant(value) : fixed(value, step),
  }));
}

/** @type {(low: number, high: number, most: number) => Tick[]} */
export const degreeTicks = (low, high, most) =>
  linearTicks(low, high, most, (high - low) / most > 10 ? [1.5, 3, 4.5, 6, 9, 18] : undefined);

/** @type {(low: number, high: number, most: number) => Tick[]} */
export function logTicks(low, high, most) {
  if (!(low > 0 && high > low)) return [];
  const decades = Math.log10(high / low);
  /** @param {number} value */
  const place = (value) => Math.log10(value / low) / decades;
  if (decades < 1) {
    return linearTicks(low, high, most / 2).map(({ at, label }) => ({ at: place(low + at * (high - low)), label }));
  }
  const factors = 3 * decades <= most ? [1, 2, 5] : [1];
  const stride = Math.ceil(decades / Math.max(most, 2));
  const values = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power += stride) {
    values.push(...factors.map((factor) => factor * 10 ** power));
  }
  return values
    .map((value) => ({ at: place(value), label: significant(value) }))
    .filter(({ at }) => at > -1e-9 && at < 1 + 1e-9);
}
