// Lists of materials with their filter buttons: those of the volumes on show, and the legend of a slice.

import { askJson, fill } from './api.js';
import { find, findAs, make, note, swatch } from './dom.js';
import { shortName, significant } from './format.js';
import { Masses } from './masses.js';
import { filterButton } from './names.js';
import { onPicture, picture } from './painter.js';
import { currentTab } from './query.js';
import { glide, select, watch } from './state.js';

/** @typedef {{name: string, color: string, density: number, x0?: number | null, lambda?: number | null}} Material */

const VOLUME_FILTERS = ['volume', 'show', 'hide', 'within'];
const section = findAs('material-section', HTMLDetailsElement);
const search = findAs('material-search', HTMLInputElement);
let isOpening = false;

/**
 * @param {Material} material
 * @param {Masses} [masses] With a mass, the density goes under the name.
 */
function item({ name, color, density, x0, lambda }, masses) {
  const lengths = x0 && lambda ? `\nX₀ ${significant(x0)} mm, λ ${significant(lambda)} mm` : '';
  const title = `${name}\n${significant(density)} g/cm³${lengths}`;
  const label = make('span', { class: 'name', title }, shortName(name));
  if (masses) label.append(make('small', {}, `${significant(density, 3)} g/cm³`));
  return make(
    'li',
    { class: 'row', 'data-material': name.toLowerCase() },
    swatch(color),
    label,
    masses ? masses.cell(name) : make('span', { class: 'figure' }, significant(density, 3)),
    filterButton('only', name),
    filterButton('exclude', name),
  );
}

function showMatches() {
  for (const row of find('materials').querySelectorAll('li')) {
    row.hidden = !(row.dataset.material || '').includes(search.value.trim().toLowerCase());
  }
}

function startLegend() {
  let loading = new AbortController();
  const showLegend = () => {
    loading.abort();
    loading = new AbortController();
    const [frame] = picture.frames;
    if (!frame || frame.tone) find('legend').replaceChildren();
    if (!frame || frame.tone || !picture.sharp || find('legend-panel').hidden) return;
    fill(find('legend'), async () => {
      /** @type {{legend: Material[]}} */
      const { legend } = await askJson('slice', { ...frame.query, outline: '', format: 'json' }, loading.signal);
      if (legend.length === 0) return [make('li', {}, note('Nothing lies in this part of the plane.'))];
      return legend.map((material) => item(material));
    });
  };
  onPicture(showLegend);
  watch(currentTab, showLegend); // the slice of the overlaps tab stays as it is in the slice tab
}

/** @type {(scope: import('./state.js').Query, signal: AbortSignal) => Promise<void>} */
async function showMaterials(scope, signal) {
  find('material-total').textContent = find('material-total').title = '';
  await fill(find('materials'), async () => {
    /** @type {{materials: Material[]}} */
    const { materials } = await askJson('materials', scope, signal);
    const masses = new Masses('material', scope, signal);
    const items = materials.sort((a, b) => b.density - a.density).map((material) => item(material, masses));
    find('material-total').textContent = '…';
    masses.weighAll(find('material-total'));
    return items;
  });
  showMatches();
  if (!isOpening || signal.aborted) return;
  isOpening = false;
  section.scrollIntoView({ block: 'nearest' }); // at the foot of the settings, the list would be out of sight
}

export function startMaterials() {
  search.addEventListener('input', showMatches);
  watch(
    () => true,
    () => (search.value = ''),
  );
  // Weighing takes the server's time, so it waits until the section is open.
  watch(() => (section.open ? select(VOLUME_FILTERS) : null), showMaterials);
  section.addEventListener('toggle', () => {
    isOpening = section.open;
    glide({});
  });
  startLegend();
}
