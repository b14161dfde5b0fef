// The list of overlaps. A click puts a slice through one.

import { askJson, fill } from './api.js';
import { around, extentText } from './camera.js';
import { button, find, make, note } from './dom.js';
import { counted, shortName, significant } from './format.js';
import { currentTab, overlapsQuery } from './query.js';
import { change, encode, get, subject, subscribe, watch } from './state.js';
import { toTab } from './tabs.js';

/**
 * @typedef {{kind: string, depth: number, volumes: string[], point: number[], mother: string, count: number}} Overlap
 * @typedef {{total: number, overlaps: Overlap[],
 *            sampling: {samples: number, tolerance: number, placements: number, pairs: number}}} Report
 */

const DEPTHS_ACROSS = 30;
const NARROWEST_MM = 2;

/**
 * @param {string} point
 * @param {number} depth In mm; it decides how close to look.
 */
export function visitOverlap(point, depth) {
  const side = Math.max(NARROWEST_MM, Math.min(DEPTHS_ACROSS * depth, 1000 + 4 * depth));
  change({ ...toTab('overlaps'), origin: point, window: extentText(around([0, 0], [side, side])), pick: '' });
}

/** @param {Overlap} overlap */
function item({ kind, depth, volumes, point, mother, count }) {
  const [first, second] = volumes.map((name) => make('b', {}, shortName(name)));
  const place = point.map((value) => significant(value, 6)).join(', ');
  const title = `At ${place} mm in ${mother}, ${counted(count, 'time')}`;
  const entry = button(
    { class: 'entry', title, 'data-point': point.join() },
    () => visitOverlap(point.join(), depth),
    make('span', {}, first, kind === 'protrusion' ? ' sticks out of ' : ' overlaps ', second),
    make('span', { class: 'figure' }, `${significant(depth, 3)} mm`),
  );
  return make('li', {}, entry);
}

/** @param {Report} report */
function listing({ total, overlaps, sampling }) {
  const shown = overlaps.length < total ? `; the deepest ${overlaps.length} are listed` : '';
  const found = total > 0 ? counted(total, 'overlap') : 'No overlap';
  const summary =
    `${found} deeper than ${significant(sampling.tolerance)} mm${shown}. ` +
    `Sampled with ${counted(sampling.samples, 'ray')} for each of ${counted(sampling.placements, 'placement')} ` +
    `and ${counted(sampling.pairs, 'pair')}.`;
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
