// Lists of materials with their filter buttons: all of the geometry's, and the legend of a slice.

import { askJson, fill } from './api.js';
import { find, findAs, make, note } from './dom.js';
import { shortName, significant } from './format.js';
import { filterButton } from './names.js';
import { onPicture, picture } from './painter.js';
import { watch } from './state.js';

/** @typedef {{name: string, color: string, density: number, x0?: number | null, lambda?: number | null}} Material */

const search = findAs('material-search', HTMLInputElement);

/** @param {Material} material */
function item({ name, color, density, x0, lambda }) {
  const swatch = make('span', { class: 'swatch' });
  swatch.style.backgroundColor = color;
  const lengths = x0 && lambda ? `\nX₀ ${significant(x0)} mm, λ ${significant(lambda)} mm` : '';
  return make(
    'li',
    { class: 'row', 'data-material': name.toLowerCase() },
    swatch,
    make('span', { class: 'name', title: `${name}\n${significant(density)} g/cm³${lengths}` }, shortName(name)),
    make('span', { class: 'figure' }, significant(density, 3)),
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
  onPicture(() => {
    loading.abort();
    loading = new AbortController();
    const [frame] = picture.frames;
    if (!frame || frame.tone) find('legend').replaceChildren();
    if (!frame || frame.tone || !picture.sharp || find('legend-panel').hidden) return;
    fill(find('legend'), async () => {
      const { legend } = await askJson('slice', { ...frame.query, format: 'json' }, loading.signal);
      return legend.length > 0 ? legend.map(item) : [make('li', {}, note('Nothing lies in this part of the plane.'))];
    });
  });
}

export function startMaterials() {
  search.addEventListener('input', showMatches);
  watch(
    () => true,
    (_, signal) =>
      fill(find('materials'), async () => {
        /** @type {{materials: Material[]}} */
        const { materials } = await askJson('materials', {}, signal);
        search.value = '';
        return materials.sort((a, b) => b.density - a.density).map(item);
      }),
  );
  startLegend();
}
