// The picture on the screen: its size, its drawing, and where a position on it is in the detector.

import { errorBox } from './api.js';
import { isChoosingSide } from './bounds.js';
import { centreOf, sizeOf } from './camera.js';
import { find, findAs } from './dom.js';
import { drawFigure, fromScreen, layOut } from './figure.js';
import { rounded } from './format.js';
import { onPicture, picture, repaint, visibleExtent } from './painter.js';
import { currentTab, hasPicture, pictureEndpoint } from './query.js';
import { get, numbers, subscribe } from './state.js';

export const canvas = findAs('canvas', HTMLCanvasElement);
const holder = find('map');
let drawing = 0;

export const layout = () => layOut(holder.clientWidth, holder.clientHeight, pictureEndpoint() !== 'slice');
export const plotSize = () => [layout().plot.width, layout().plot.height];

/** The part of the plane on show, or null while that is not known. */
export const extentOnShow = () => visibleExtent(plotSize());

/**
 * The size of a CSS pixel in the plane.
 * @param {number[]} extent
 */
export const pixelSize = (extent) => sizeOf(extent).map((length, i) => length / plotSize()[i]);

/**
 * The point of the plane at a position on the canvas, or null off the picture.
 * @param {number[] | null} position Null for the middle of the picture.
 */
export function pointAt(position) {
  const extent = extentOnShow();
  if (!extent) return null;
  const [u, v] = position ? fromScreen(layout().plot, extent, position) : centreOf(extent);
  if (u < extent[0] || u > extent[1] || v < extent[2] || v > extent[3]) return null;
  return [u, v].map((coordinate, i) => rounded(coordinate, pixelSize(extent)[i] / 10));
}

/** Whether the keyboard is steering the picture, and so aims at its middle. */
export const steeredByKeys = () => canvas.matches(':focus-visible');

function marks() {
  const overlap = currentTab() === 'overlaps' && get('origin') ? [0, 0] : null;
  const points = [numbers('pick', 2), overlap, steeredByKeys() ? pointAt(null) : null];
  return points.flatMap((point) => (point && picture.current ? [point] : []));
}

function progress() {
  if (!hasPicture()) return 'none';
  if (picture.error) return 'failed';
  return picture.sharp ? 'sharp' : 'working';
}

function draw() {
  drawing = 0;
  const { frames, current } = picture;
  const style = getComputedStyle(canvas);
  const look = { ink: style.color, paper: style.backgroundColor, font: style.fontFamily };
  const last = frames[frames.length - 1];
  const content = last ? { frames, extent: (current && extentOnShow()) || last.extent, marks: marks() } : null;
  drawFigure(canvas, devicePixelRatio, layout(), look, content);
  holder.dataset.state = progress();
}

export function redraw() {
  drawing = drawing || requestAnimationFrame(draw);
}

function update() {
  const { plot } = layout();
  holder.style.setProperty('--plot-right', `${holder.clientWidth - plot.x - plot.width}px`);
  const wanted = get('geometry') && hasPicture() && !isChoosingSide() && holder.clientWidth > 0;
  repaint(wanted ? plotSize() : null);
  redraw();
}

export function startMap() {
  onPicture(() => {
    find('map-error').replaceChildren(...(picture.error ? [errorBox(picture.error)] : []));
    if (!picture.sharp) holder.dataset.state = progress();
    redraw();
  });
  subscribe(update);
  new ResizeObserver(update).observe(holder);
  canvas.addEventListener('focus', redraw);
  canvas.addEventListener('blur', redraw);
}
