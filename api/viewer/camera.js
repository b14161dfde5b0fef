// The geometry of the view: its plane and window, and the changes of state that pan, zoom and turn it.

import { rounded } from './format.js';
import { currentTab } from './query.js';
import { get, numbers } from './state.js';
import { along, clamp, cross, dot, scaled, unit } from './vector.js';

/**
 * @typedef {import('./state.js').Query} Query
 * @typedef {import('./vector.js').Vector} Vector
 * @typedef {number[]} Extent umin, umax, vmin, vmax
 * @typedef {{origin: Vector, u: Vector, v: Vector, w: Vector, up: Vector}} Plane
 */

const X = [1, 0, 0];
const Y = [0, 1, 0];
const Z = [0, 0, 1];
/** @type {Record<string, Vector[]>} The direction and the up of each view. */
const VIEWS = { x: [X, Z], y: [Y, X], z: [Z, Y], 1: [X, Z], 2: [Y, X], 3: [Z, Y] };
/** @type {Record<string, Extent>} How far a map of angles can be moved. */
const ANGLE_LIMITS = { etaphi: [-10, 10, -180, 180], thetaphi: [0, 180, -180, 180] };
const NARROWEST = 1e-4;
const WIDEST = 1e9;
const STEEPEST = (89 * Math.PI) / 180;

/** Whether a view looks outwards from a point, and not through a plane. */
export const isAngular = (view = get('view')) => Object.keys(ANGLE_LIMITS).includes(view);

export const isRz = () => currentTab() === 'rz';

/** Whether the picture is of a plane in space, which can be turned and has square pixels. */
export const isPlanar = () => !isRz() && !isAngular();

/** @returns {Plane} */
export function plane() {
  const direction = numbers('direction', 3);
  const [w, usualUp] = direction
    ? [unit(direction), direction[0] || direction[2] ? Y : X]
    : VIEWS[get('view')] || VIEWS.z;
  const up = unit(numbers('up', 3) || usualUp);
  const u = unit(cross(up, w));
  return { origin: numbers('origin', 3) || [0, 0, 0], u, v: cross(w, u), w, up };
}

/** @param {Extent} extent */
export const sizeOf = ([left, right, bottom, top]) => [right - left, top - bottom];

/** @param {Extent} extent */
export const centreOf = ([left, right, bottom, top]) => [(left + right) / 2, (bottom + top) / 2];

/** @type {(centre: number[], size: number[]) => Extent} */
export const around = ([u, v], [width, height]) => [u - width / 2, u + width / 2, v - height / 2, v + height / 2];

/**
 * Widens an extent to the shape of the screen, so that its pixels are square.
 * @param {Extent} extent
 * @param {number} aspect Width over height.
 */
export function widened(extent, aspect) {
  const [width, height] = sizeOf(extent);
  return around(centreOf(extent), [Math.max(width, height * aspect), Math.max(height, width / aspect)]);
}

/**
 * As a parameter, with no more digits than can be seen.
 * @param {Extent} extent
 */
export const extentText = (extent) => extent.map((edge) => rounded(edge, Math.min(...sizeOf(extent)) / 1e5)).join();

/** @type {(vector: Vector, resolution: number) => string} */
const vectorText = (vector, resolution) => vector.map((component) => rounded(component, resolution)).join();

/**
 * Keeps a map of angles to the angles that exist, and an r–z map to the radii.
 * @param {Extent} extent
 */
function confined(extent) {
  if (isRz()) return extent.map((edge, i) => (i < 2 ? edge : edge - Math.min(extent[2], 0)));
  if (!isAngular()) return extent;
  const limits = ANGLE_LIMITS[get('view')];
  const size = sizeOf(extent).map((length, i) => Math.min(length, sizeOf(limits)[i]));
  const centre = centreOf(extent).map((middle, i) =>
    clamp(middle, limits[2 * i] + size[i] / 2, limits[2 * i + 1] - size[i] / 2),
  );
  return around(centre, size);
}

/**
 * @param {Extent} extent
 * @param {number[]} shift Rightwards and upwards, as shares of the extent.
 * @returns {Query}
 */
export function pan(extent, shift) {
  const size = sizeOf(extent);
  const centre = centreOf(extent).map((middle, i) => middle + shift[i] * size[i]);
  return { window: extentText(confined(around(centre, size))) };
}

/**
 * @param {Extent} extent
 * @param {number} magnification
 * @param {number[]} anchor The point that stays in place.
 * @returns {Query}
 */
export function zoom(extent, magnification, anchor = centreOf(extent)) {
  const size = sizeOf(extent);
  const factor = clamp(1 / magnification, NARROWEST / Math.min(...size), WIDEST / Math.max(...size));
  return stretch(extent, [factor, factor], anchor);
}

/**
 * @param {Extent} extent
 * @param {number[]} factors For its width and its height.
 * @param {number[]} anchor The point that keeps its relative place.
 * @returns {Query}
 */
export function stretch(extent, factors, anchor) {
  const edges = extent.map((edge, i) => anchor[i >> 1] + (edge - anchor[i >> 1]) * factors[i >> 1]);
  return { window: extentText(confined(edges)) };
}

/**
 * The point in space that a point of the picture stands for.
 * @param {number[]} point u and v
 */
export function pointInPlane([a, b]) {
  const { origin, u, v } = plane();
  return along(along(origin, u, a), v, b);
}

/**
 * Turns the detector as on a turntable, about a point that stays in the middle of the picture.
 * @param {Extent} extent
 * @param {Vector} pivot
 * @param {number[]} angles Radians by which its near side moves rightwards and upwards.
 * @param {boolean} carryPlane Whether the image plane moves too, so as to go through the pivot.
 * @returns {Query}
 */
export function turn(extent, pivot, [rightwards, upwards], carryPlane) {
  const { origin, u, w, up } = plane();
  const level = along(scaled(cross(u, up), Math.cos(rightwards)), u, -Math.sin(rightwards));
  const elevation = clamp(Math.asin(clamp(dot(w, up), -1, 1)) - upwards, -STEEPEST, STEEPEST);
  const direction = along(scaled(level, Math.cos(elevation)), up, Math.sin(elevation)).map((c) => rounded(c, 1e-4));
  const right = unit(cross(up, direction));
  const offset = carryPlane ? [0, 0, 0] : along(pivot, origin, -1);
  const centre = [dot(offset, right), dot(offset, cross(unit(direction), right))];
  return {
    view: '',
    direction: direction.join(),
    up: vectorText(up, 1e-4),
    origin: carryPlane ? vectorText(pivot, sizeOf(extent)[1] / 1e5) : get('origin'),
    window: extentText(around(centre, sizeOf(extent))),
    range: get('range'),
    pick: '',
  };
}

/**
 * Moves the image plane along its normal.
 * @param {number} depth Its distance from the zero of the volume.
 * @returns {Query}
 */
export function moveTo(depth) {
  const { origin, w } = plane();
  return { origin: vectorText(along(origin, w, depth - dot(origin, w)), 1e-6) };
}

/**
 * Looks along another axis. A close look at a chosen origin stays as close.
 * @param {string} view
 * @returns {Query}
 */
export function lookAlong(view) {
  const extent = numbers('window', 4);
  if (isAngular() !== isAngular(view)) return { view, origin: '' };
  if (isAngular() || !extent || !get('origin')) return { view };
  return { view, window: extentText(around([0, 0], sizeOf(extent))) };
}

/** The angle about z at which an r–z map's rays run: the middle of what it averages over. */
export function rzPhi() {
  const [low, high] = numbers('over', 2) || [0, 0];
  return (low + high) / 2;
}

/**
 * The pseudorapidity of a point, seen from the origin.
 * @param {number[]} point z and r
 */
export const etaOf = ([z, r]) => Math.asinh(z / r);

/**
 * The parameters of /ray for a point of the picture. In an r–z map the ray comes from the origin.
 * @param {number[]} point
 * @param {string} range
 * @returns {Query}
 */
export function rayThrough(point, range) {
  if (isRz()) return { theta: String((Math.atan2(point[1], point[0]) * 180) / Math.PI), phi: String(rzPhi()) };
  if (isAngular()) {
    const angle = get('view') === 'etaphi' ? 'eta' : 'theta';
    return { origin: get('origin'), [angle]: String(point[0]), phi: String(point[1]), range };
  }
  const source = numbers('source', 3);
  const start = pointInPlane(point);
  if (source) return { origin: source.join(), direction: along(start, source, -1).join(), range };
  return { origin: start.join(), direction: plane().w.join(), range: range || '-inf,inf' };
}
