// The table of what the picked ray crosses.

import { askJson, fill } from './api.js';
import { rayThrough } from './camera.js';
import { find, make, note } from './dom.js';
import { saveResponse } from './exports.js';
import { counted, fixed, shortName, significant } from './format.js';
import { isolateButton } from './names.js';
import { FILTERS, currentTab, energy, pictureEndpoint } from './query.js';
import { change, get, numbers, select, watch } from './state.js';

/**
 * @typedef {{density: number, x0: number | null, lambda: number | null, transmission?: number | null}} Totals
 * @typedef {Totals & {from: number, to: number, thickness: number, volume: string, material: string,
 *                     counted: boolean, path: string[]}} Segment
 */

const MOST_ROWS = 2000;
const HEADINGS = ['From', 'Volume', 'mm', 'Σ g/cm²', 'Σ X₀', 'Σ λ'];

function rayQuery() {
  const point = numbers('pick', 2);
  if (!point || currentTab() === 'budget') return null;
  const cut = pictureEndpoint() === 'slice';
  return { ...rayThrough(point, cut ? '' : get('range')), ...select(FILTERS), energy: cut ? '' : energy() };
}

/**
 * A running total, with the decimals that suit the grand total, so that its column lines up.
 * @param {number | null} value
 * @param {number | null} total
 */
const running = (value, total) => (value && total && total > 1e-3 ? fixed(value, total / 1e4) : significant(value));

/**
 * @param {Segment} segment
 * @param {Totals} total
 */
function row({ from, to, thickness, volume, material, path, density, x0, lambda, counted: counts }, total) {
  const inSlice = pictureEndpoint() === 'slice' && from <= 0 && to > 0;
  const sums = [running(density, total.density), running(x0, total.x0), running(lambda, total.lambda)];
  const figures = [significant(thickness), ...sums].map((text) => make('td', {}, text));
  const names = [
    isolateButton(volume, `${path.join(' / ')}\nClick to show ${volume} alone`),
    make('small', { title: material }, shortName(material)),
  ];
  return make(
    'tr',
    { class: inSlice ? 'here' : counts ? '' : 'left-out' },
    make('td', {}, fixed(from, 0.1)),
    make('th', { scope: 'row' }, ...names),
    ...figures,
  );
}

/** @param {Totals} total */
function totals({ density, x0, lambda, transmission }) {
  const entries = Object.entries({ 'g/cm²': density, 'X₀': x0, λ: lambda, transmitted: transmission });
  const figures = entries.flatMap(([unit, value]) =>
    value === undefined ? [] : [make('span', {}, make('b', {}, significant(value)), ` ${unit}`)],
  );
  return make('p', { class: 'totals' }, ...figures);
}

/** @param {{total: Totals, segments: Segment[]}} ray */
function table({ total, segments }) {
  if (segments.length === 0) return [note('This ray misses the volume.')];
  const head = make('thead', {}, make('tr', {}, ...HEADINGS.map((text) => make('th', { scope: 'col' }, text))));
  const body = make('tbody', {}, ...segments.slice(0, MOST_ROWS).map((segment) => row(segment, total)));
  const unlisted = segments.length - MOST_ROWS;
  return [
    totals(total),
    make('div', { class: 'scroll', tabindex: '0' }, make('table', {}, head, body)),
    ...(unlisted > 0 ? [note(`The CSV file has ${counted(unlisted, 'more row')}.`)] : []),
  ];
}

export function startRay() {
  find('ray-close').addEventListener('click', () => change({ pick: '' }));
  find('ray-save').addEventListener('click', () => saveResponse('ray', rayQuery() || {}, 'csv'));
  watch(rayQuery, async (query, signal) => {
    find('ray-title').textContent = `Ray through ${get('geometry').slice(0, 24)}`;
    await fill(find('ray'), async () => table(await askJson('ray', query, signal)));
    const here = find('ray').querySelector('.here');
    const list = find('ray').querySelector('.scroll');
    if (list && here instanceof HTMLElement) list.scrollTop = here.offsetTop - list.clientHeight / 2;
  });
}
