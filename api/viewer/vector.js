// Vectors of three numbers.

/** @typedef {number[]} Vector */

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vector, factor: number) => Vector} */
export const scaled = (a, factor) => a.map((component) => component * factor);

/** @type {(a: Vector) => Vector} */
export const unit = (a) => scaled(a, 1 / Math.hypot(...a));

/** @type {(from: Vector, direction: Vector, distance: number) => Vector} */
export const along = (from, direction, distance) => from.map((start, i) => start + direction[i] * distance);

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
