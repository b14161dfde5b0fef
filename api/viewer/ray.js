// The table of what the picked ray crosses.

import { askJson, fill } from './api.js';
import { etaOf, isRz, rayThrough, rzPhi } from './camera.js';
import { button, find, make, note } from './dom.js';
import { saveResponse } from './exports.js';
import { counted, fixed, shortName, significant } from './format.js';
import { isolateButton } from './names.js';
import { FILTERS, currentTab, energy, overlapRule, pictureEndpoint } from './query.js';
import { change, get, numbers, select, watch } from './state.js';

/**
 * @typedef {{density: number, x0: number | null, lambda: number | null, transmission?: number | null}} Totals
 * @typedef {Totals & {from: number, to: number, thickness: number, volume: string, material: string,
 *                     counted: boolean, path: string[], displaced: string[]}} Segment
 */

const MOST_ROWS = 2000;
const HEADINGS = ['From', 'Volume', 'mm', 'Σ g/cm²', 'Σ X₀', 'Σ λ'];

function rayQuery() {
  const point = numbers('pick', 2);
  if (!point || currentTab() === 'budget') return null;
  const xray = pictureEndpoint() === 'render';
  const ray = rayThrough(point, xray ? get('range') : '');
  return { ...ray, ...select(FILTERS), energy: xray ? energy() : '', overlap: overlapRule() };
}

function title() {
  const point = numbers('pick', 2);
  if (!isRz() || !point) return `Ray through ${get('geometry').slice(0, 24)}`;
  return `Ray at η ${significant(etaOf(point), 3)}, φ ${significant(rzPhi())}°`;
}

/** @param {string[]} displaced */
function displacedLine(displaced) {
  const about = `These hold some of this stretch too, and lose it by the overlap rule:\n${displaced.join('\n')}`;
  return make('td', { class: 'displaced', title: about }, `displaces ${displaced.map(shortName).join(', ')}`);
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
function row(segment, total) {
  const { from, to, thickness, volume, material, path, density, x0, lambda, counted: counts, displaced } = segment;
  const inSlice = pictureEndpoint() === 'slice' && from <= 0 && to > 0;
  const sums = [running(density, total.density), running(x0, total.x0), running(lambda, total.lambda)];
  const figures = [significant(thickness), ...sums].map((text) => make('td', {}, text));
  const names = [
    isolateButton(volume, path.join(' / ')),
    make('small', { title: material }, shortName(material)),
  ];
  return make(
    'tr',
    { class: inSlice ? 'here' : counts ? '' : 'left-out' },
    make('td', {}, fixed(from, 0.1)),
    make('th', { scope: 'row' }, ...names),
    ...figures,
    ...(displaced.length > 0 ? [displacedLine(displaced)] : []),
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

/**
 * Leads to the segments in overlaps, one after another, since they may be few among thousands.
 * @param {Segment[]} segments
 */
function overlapNote(segments) {
  const count = segments.filter(({ displaced }) => displaced.length > 0).length;
  let next = 0;
  const showNext = () => {
    const lines = find('ray').querySelectorAll('tr:has(.displaced)');
    if (lines.length > 0) scrollTo(lines[next++ % lines.length]);
  };
  const attributes = { class: 'hint', title: 'Go to the next' };
  return count > 0 ? [button(attributes, showNext, `${counted(count, 'segment')} in overlaps`)] : [];
}

/** @param {Element | null} line Of the table. */
function scrollTo(line) {
  const list = find('ray').querySelector('.scroll');
  if (list && line) list.scrollTop += middleOf(line) - middleOf(list);
}

/** @param {Element} element */
const middleOf = (element) => element.getBoundingClientRect().top + element.clientHeight / 2;

/** @param {{total: Totals, segments: Segment[]}} ray */
function table({ total, segments }) {
  if (segments.length === 0) return [note('This ray misses the volume.')];
  const head = make('thead', {}, make('tr', {}, ...HEADINGS.map((text) => make('th', { scope: 'col' }, text))));
  const body = make('tbody', {}, ...segments.slice(0, MOST_ROWS).map((segment) => row(segment, total)));
  const unlisted = segments.length - MOST_ROWS;
  return [
    totals(total),
    ...overlapNote(segments),
    make('div', { class: 'scroll', tabindex: '0' }, make('table', {}, head, body)),
    ...(unlisted > 0 ? [note(`The CSV file has ${counted(unlisted, 'more row')}.`)] : []),
  ];
}

export function startRay() {
  find('ray-close').addEventListener('click', () => change({ pick: '' }));
  find('ray-save').addEventListener('click', () => saveResponse('ray', rayQuery() || {}, 'csv'));
  watch(rayQuery, async (query, signal) => {
    find('ray-title').textContent = title();
    await fill(find('ray'), async () => table(await askJson('ray', query, signal)));
    scrollTo(find('ray').querySelector('.here'));
  });
}
