// The list of overlaps, and the hint at one that an answer depends on. A click puts a slice through one.

import { askJson, fill } from './api.js';
import { button, find, make, note } from './dom.js';
import { counted, mass, shortName, significant } from './format.js';
import { frameOverlap } from './outline.js';
import { currentTab, overlapsQuery } from './query.js';
import { change, encode, get, subject, subscribe, watch } from './state.js';
import { toTab } from './tabs.js';

/**
 * @typedef {{kind: string, depth: number, volumes: string[], point: number[], mother: string, count: number,
 *            mass: number}} Overlap
 * @typedef {{total: number, known?: number, overlaps: Overlap[],
 *            sampling: {samples: number, tolerance: number, placements: number, pairs: number}}} Report
 */

const DEPTHS_ACROSS = 30;
const NARROWEST_MM = 2;
/** A hint gives no depth. */
const HINT_DEPTH_MM = 2;

let visiting = new AbortController();

/**
 * @param {string} point
 * @param {string[]} volumes
 * @param {number} depth In mm; it decides how close to look.
 */
async function visit(point, volumes, depth) {
  visiting.abort();
  visiting = new AbortController();
  const { signal } = visiting;
  const from = subject();
  const side = Math.max(NARROWEST_MM, Math.min(DEPTHS_ACROSS * depth, 1000 + 6 * depth));
  const place = await frameOverlap(point, volumes, side, signal);
  if (signal.aborted || from !== subject()) return;
  change({ ...toTab('overlaps'), direction: '', up: '', pick: '', ...place });
}

/**
 * A button that names the overlap which an answer depends on most, and leads there.
 * @param {import('./frame.js').Hint} hint
 */
export function overlapHint({ volumes, point, stake, unit }) {
  const names = volumes.map(shortName).join(' and ');
  const amount = `${significant(stake, 3)} ${unit === 'fraction' ? 'in transmission' : unit}`;
  return button(
    { class: 'hint', title: `Where ${names} overlap, one ray changes by up to ${amount} with which counts. Go there.` },
    () => visit(point, volumes, HINT_DEPTH_MM),
    make('span', {}, `Overlap: ${names}`),
    make('b', {}, `${amount} at stake`),
  );
}

/** @param {Overlap} overlap */
function item({ kind, depth, volumes, point, mother, count, mass: kg }) {
  const [first, second] = volumes.map((name) => make('b', {}, shortName(name)));
  const place = point.map((value) => significant(value, 6)).join(', ');
  const rule = kind === 'protrusion' ? 'What sticks out is not drawn.' : 'The one placed first is drawn.';
  const about = note(`At ${place} mm, in ${shortName(mother)}. ${counted(count, 'placement')} at fault. ${rule}`);
  const figures = [`${significant(depth, 3)} mm`, mass(kg, 2)].map((text) => make('span', {}, text));
  const entry = button(
    { class: 'entry', 'data-point': point.join() },
    () => visit(point.join(), volumes, depth),
    make('span', {}, first, kind === 'protrusion' ? ' sticks out of ' : ' overlaps ', second),
    make('span', { class: 'figure' }, ...figures),
  );
  return make('li', {}, entry, about);
}

/** @param {Report} report */
function listing({ total, known, overlaps, sampling }) {
  const greatest = get('sort') === 'mass' ? 'heaviest' : 'deepest';
  const shown = overlaps.length < total ? `; the ${greatest} ${overlaps.length} are listed` : '';
  const noun = known === undefined ? 'overlap' : 'new overlap';
  const summary =
    `${total > 0 ? counted(total, noun) : `No ${noun}`} deeper than ${significant(sampling.tolerance)} mm${shown}. ` +
    (known === undefined ? '' : `Left out: ${known} that ${get('minus')} has too. `) +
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
