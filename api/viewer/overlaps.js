// The list of overlaps. A click puts a slice through one.

import { askJson, fill } from './api.js';
import { around, extentText } from './camera.js';
import { button, find, make, note } from './dom.js';
import { counted, shortName, significant } from './format.js';
import { FILTERS, currentTab, overlapsQuery } from './query.js';
import { change, encode, get, select, subject, subscribe, watch } from './state.js';
import { toTab } from './tabs.js';

/**
 * @typedef {{kind: string, depth: number, volumes: string[], point: number[], mother: string, count: number}} Overlap
 * @typedef {{total: number, overlaps: Overlap[],
 *            sampling: {samples: number, tolerance: number, placements: number, pairs: number}}} Report
 */

const DEPTHS_ACROSS = 30;
const NARROWEST_MM = 2;

let visiting = new AbortController();

/**
 * The axis whose slice shows most: many materials, and none that fills it.
 * @param {import('./state.js').Query} place
 * @param {AbortSignal} signal
 */
async function bestView(place, signal) {
  const views = ['z', 'y', 'x'];
  const query = { ...place, ...select(FILTERS), width: '32', format: 'json' };
  const slices = await Promise.all(views.map((view) => askJson('slice', { ...query, view }, signal)));
  const plainness = slices.map(({ legend }) => (legend.length > 0 ? legend[0].pixels / legend.length : Infinity));
  return views[plainness.indexOf(Math.min(...plainness))];
}

/**
 * @param {string} point
 * @param {number} depth In mm; it decides how close to look.
 */
export async function visitOverlap(point, depth) {
  visiting.abort();
  visiting = new AbortController();
  const { signal } = visiting;
  const side = Math.max(NARROWEST_MM, Math.min(DEPTHS_ACROSS * depth, 1000 + 6 * depth));
  const place = { origin: point, window: extentText(around([0, 0], [side, side])) };
  const view = await bestView(place, signal).catch(() => 'z'); // the picture reports what is wrong
  if (!signal.aborted) change({ ...toTab('overlaps'), view, direction: '', up: '', pick: '', ...place });
}

/** @param {Overlap} overlap */
function item({ kind, depth, volumes, point, mother, count }) {
  const [first, second] = volumes.map((name) => make('b', {}, shortName(name)));
  const place = point.map((value) => significant(value, 6)).join(', ');
  const rule = kind === 'protrusion' ? 'What sticks out is not drawn.' : 'The one placed first is drawn.';
  const about = note(`At ${place} mm, in ${shortName(mother)}. ${counted(count, 'placement')} at fault. ${rule}`);
  const entry = button(
    { class: 'entry', 'data-point': point.join() },
    () => visitOverlap(point.join(), depth),
    make('span', {}, first, kind === 'protrusion' ? ' sticks out of ' : ' overlaps ', second),
    make('span', { class: 'figure' }, `${significant(depth, 3)} mm`),
  );
  return make('li', {}, entry, about);
}

/** @param {Report} report */
function listing({ total, overlaps, sampling }) {
  const shown = overlaps.length < total ? `; the deepest ${overlaps.length} are listed` : '';
  const found = total > 0 ? counted(total, 'overlap') : 'No overlap';
  const summary =
    `${found} deeper than ${significant(sampling.tolerance)} mm${shown}. ` +
    `Sampled with ${counted(sampling.samples, 'ray')} for each of ${counted(sampling.placements, 'placement')} ` +
    `and ${counted(sampling.pairs, 'pair')} of siblings that could meet.`;
  return [note(summary), make('ul', { class: 'scroll' }, ...overlaps.map(item))];
}

function showVisited() {
  for (const entry of find('overlaps').querySelectorAll('button')) {
    entry.setAttribute('aria-current', String(entry.dataset.point === get('origin')));
  }
}

export function startOverlaps() {
  let listed = ''; // the search is slow, so its result stays while another tab is on show
  watch(
    () => (currentTab() === 'overlaps' ? overlapsQuery() : null),
    async (query, signal) => {
      const key = subject() + encode(query);
      if (key === listed) return;
      listed = '';
      find('overlaps').replaceChildren(note('Searching…'));
      await fill(find('overlaps'), async () => {
        const report = await askJson('overlaps', query, signal);
        listed = key;
        return listing(report);
      });
      showVisited();
    },
  );
  subscribe(showVisited);
}
