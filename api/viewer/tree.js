// The volume tree and its search. Each level is fetched and weighed when it is opened, a page at a time.

import { askJson, fill } from './api.js';
import { afterPause, button, find, findAs, make, note } from './dom.js';
import { counted, shortName } from './format.js';
import { Masses } from './masses.js';
import { filterButton, isolateButton } from './names.js';
import { watch } from './state.js';

/**
 * @typedef {import('./state.js').Query} Query
 * @typedef {{name: string, material: string | null, solid: string, copies: number, daughters: number,
 *            placements: number, path: string[]}} Volume
 */

const PAGE = 100;
const search = findAs('volume-search', HTMLInputElement);
let loading = new AbortController();

/**
 * @param {Volume} volume
 * @param {HTMLElement} branch Where its daughters go.
 */
function opener(volume, branch) {
  if (volume.daughters === 0) return make('span', { class: 'opener' });
  const attributes = { class: 'opener', 'aria-expanded': 'false', 'aria-label': `Daughters of ${volume.name}` };
  const element = button(attributes, () => {
    branch.hidden = !branch.hidden;
    element.setAttribute('aria-expanded', String(!branch.hidden));
    const isLoaded = branch.querySelector('li');
    // The first of a level's entries is the mother itself.
    if (!branch.hidden && !isLoaded) fill(branch, () => page({ volume: volume.name, depth: '1' }, 1));
  });
  return element;
}

/**
 * @param {Volume} volume
 * @param {Masses} masses
 */
function item(volume, masses) {
  const branch = make('ul', { hidden: '' });
  const kind = volume.material === null ? volume.solid : `${volume.solid} of ${shortName(volume.material)}`;
  const about = `${kind}, ${counted(volume.placements, 'placement')}`;
  const row = make(
    'div',
    { class: 'row' },
    opener(volume, branch),
    isolateButton(volume.name, `${about}\n${volume.path.map(shortName).join(' / ')}`, volume.daughters > 0),
    make('span', { class: 'figure' }, volume.copies > 1 ? `×${volume.copies.toLocaleString('en')}` : ''),
    masses.cell(volume.name),
    filterButton('show', volume.name),
    filterButton('hide', volume.name),
  );
  return make('li', {}, row, branch);
}

/**
 * @param {Query} query
 * @param {number} offset
 * @returns {Promise<HTMLElement[]>}
 */
async function page(query, offset) {
  /** @type {{total: number, volumes: Volume[]}} */
  const reply = await askJson('volumes', { ...query, offset: String(offset), limit: String(PAGE) }, loading.signal);
  if (reply.total === 0) return [make('li', {}, note('No volume has such a name.'))];
  const left = reply.total - offset - PAGE;
  const rest = make('li', {});
  const more = () => fill(rest, async () => [make('ul', { class: 'more' }, ...(await page(query, offset + PAGE)))]);
  rest.append(button({ class: 'link' }, more, `${left.toLocaleString('en')} more…`));
  const masses = new Masses('volume', { volume: query.volume || '' }, loading.signal);
  const items = reply.volumes.map((volume) => item(volume, masses));
  // A search finds volumes that lie in one another, which cannot be told apart on the same rays.
  if (!query.search) masses.weighAll();
  return [...items, ...(left > 0 ? [rest] : [])];
}

function showTree() {
  loading.abort();
  loading = new AbortController();
  const text = search.value.trim();
  fill(find('tree'), () => (text ? page({ search: text }, 0) : page({ depth: '1' }, 1)));
}

export function startTree() {
  search.addEventListener('input', afterPause(150, showTree));
  watch(
    () => true,
    () => {
      search.value = '';
      showTree();
    },
  );
}
