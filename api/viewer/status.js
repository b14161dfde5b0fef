// The line under the picture: the value under the cursor, an overlap that the picture depends on, and the timing.

import { ask, askJson, sleep } from './api.js';
import { around, etaOf, isRz } from './camera.js';
import { find } from './dom.js';
import { counted, duration, fixed, shortName, significant } from './format.js';
import { positionOf } from './gestures.js';
import { canvas, extentOnShow, pixelSize, pointAt, steeredByKeys } from './map.js';
import { overlapHint } from './overlaps.js';
import { onPicture, picture } from './painter.js';
import { pictureEndpoint, sizeQuery, valueQuery } from './query.js';

/** @typedef {import('./frame.js').Frame} Frame */

const PROBE_PAUSE_MS = 40;
/** Lines around the ring that is one pixel of an r–z map. */
const PROBE_SAMPLES = '2000';

/** @type {number[] | null} The cursor's position on the canvas. */
let cursor = null;
/** @type {(() => Promise<string>) | null} Finds the value that the line should show. */
let wantedProbe = null;
let probing = false;

/**
 * A PNG holds only levels, so the exact value comes from a picture of one pixel.
 * @param {number[]} extent
 * @param {Frame['tone']} tone
 */
async function valueIn(extent, tone) {
  const window = isRz() ? [extent[0], extent[1], Math.max(extent[2], 0), extent[3]] : extent;
  const query = { ...valueQuery(), ...sizeQuery(pictureEndpoint(), window.join(), [1, 1]) };
  if (tone) {
    const response = await ask(pictureEndpoint(), { ...query, samples: isRz() ? PROBE_SAMPLES : '', format: 'npy' });
    const value = new DataView((await response.arrayBuffer()).slice(-4)).getFloat32(0, true);
    return `${significant(value, isRz() ? 3 : 4)} ${tone.unit}`;
  }
  const [material] = (await askJson('slice', { ...query, format: 'json' })).legend;
  return material ? `${shortName(material.name)}, ${significant(material.density)} g/cm³` : 'nothing';
}

async function probe() {
  probing = true;
  for (let done = null; wantedProbe && wantedProbe !== done; await sleep(PROBE_PAUSE_MS)) {
    done = wantedProbe;
    const value = await wantedProbe().catch(() => '');
    if (!wantedProbe) break;
    find('value').textContent = value;
    find('value').classList.toggle('stale', wantedProbe !== done);
  }
  probing = false;
}

function showCursor() {
  const extent = extentOnShow();
  const point = picture.current && (cursor || steeredByKeys()) ? pointAt(cursor) : null;
  if (!extent || !point) {
    wantedProbe = null;
    find('position').textContent = find('value').textContent = '';
    return;
  }
  const { axes, tone } = picture.frames[picture.frames.length - 1];
  const pixel = pixelSize(extent);
  find('position').textContent = axes
    .map(({ name, unit, offset }, i) => `${name} ${fixed(point[i] + offset, pixel[i])} ${unit}`.replace(/ (°?)$/, '$1'))
    .concat(isRz() && point[1] > 0 ? [`η ${fixed(etaOf(point), 0.01)}`] : [])
    .join(', ');
  find('value').classList.add('stale');
  wantedProbe = () => valueIn(around(point, pixel), tone);
  if (!probing) probe();
}

function showFrame() {
  const frame = picture.frames[picture.frames.length - 1];
  const overlap = picture.sharp && frame.overlap;
  find('overlap-hint').replaceChildren(...(overlap ? [overlapHint(overlap)] : []));
  const lines = frame && frame.lines ? `, ${counted(frame.lines, 'line')} a cell,` : '';
  find('timing').textContent = frame
    ? `${frame.bitmap.width} × ${frame.bitmap.height}${lines} traced in ${duration(frame.traceMs)}` +
      ` on the ${frame.backend === 'cuda' ? 'GPU' : 'CPU'}`
    : '';
  find('timing').title = frame ? `${duration(frame.totalMs)} from request to picture` : '';
}

export function startStatus() {
  /** @param {number[] | null} position */
  const aim = (position) => {
    cursor = position;
    showCursor();
  };
  canvas.addEventListener('pointermove', (event) => aim(event.buttons ? null : positionOf(event)));
  canvas.addEventListener('pointerup', (event) => aim(positionOf(event)));
  canvas.addEventListener('pointerleave', (event) => event.pointerType !== 'touch' && aim(null));
  for (const name of ['keyup', 'blur']) canvas.addEventListener(name, () => aim(null));
  onPicture(() => {
    showFrame();
    showCursor();
  });
}
