// The geometries on the server, and the facts and warnings of the one on show.

import { GEOMETRIES, errorBox, fill, geometryUrl, request } from './api.js';
import { showSettings } from './controls.js';
import { button, find, findAs, make, note } from './dom.js';
import { counted, fileAndLine } from './format.js';
import { change, get, open, subscribe, watch } from './state.js';
import { toTab } from './tabs.js';

/** @typedef {import('./api.js').Geometry} Geometry */

export const dialog = findAs('library-dialog', HTMLDialogElement);

/** @param {Geometry} geometry */
const handle = ({ id, names }) => names[0] || id;

/** @param {Geometry} geometry */
const label = ({ id, names, entry }) => names.join(', ') || `${entry || 'unnamed'} (${id.slice(0, 8)})`;

/** @param {Geometry} geometry */
const size = ({ placements, volumes }) => `${counted(placements, 'placement')}, ${counted(volumes, 'volume')}`;

/** @param {Geometry} geometry */
const isOnShow = ({ id, names }) => [id, ...names].includes(get('geometry'));

/** @param {Geometry} geometry */
async function remove(geometry) {
  if (!confirm(`Delete ${label(geometry)} from the server, for everyone?`)) return;
  try {
    await request(geometryUrl(geometry.id), { method: 'DELETE' });
  } catch (error) {
    find('upload-error').replaceChildren(errorBox(error));
    return;
  }
  if (isOnShow(geometry)) open('');
  await refresh();
}

/** @param {Geometry} geometry */
function item(geometry) {
  const show = () => {
    dialog.close();
    open(handle(geometry));
  };
  const created = new Date(geometry.created).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
  const about = `${size(geometry)} · ${created}`;
  const entry = { class: 'entry', 'aria-current': String(isOnShow(geometry)) };
  return make(
    'li',
    { class: 'row' },
    button(entry, show, make('b', {}, label(geometry)), make('small', {}, about)),
    button({ class: 'toggle', 'aria-label': `Delete ${label(geometry)}` }, () => remove(geometry), 'delete'),
  );
}

/** Lists the geometries in the dialog and as choices for a comparison, and returns them. */
async function refresh() {
  /** @type {Geometry[]} */
  let geometries = [];
  await fill(find('geometries'), async () => {
    /** @type {{geometries: Geometry[], damaged?: {detail: string}[]}} */
    const reply = await (await request(GEOMETRIES)).json();
    geometries = reply.geometries;
    const damaged = (reply.damaged || []).map(({ detail }) => make('li', {}, errorBox(detail)));
    return [...(geometries.length > 0 ? geometries.map(item) : [make('li', {}, note('None yet.'))]), ...damaged];
  });
  const others = geometries.filter((geometry) => !isOnShow(geometry));
  find('minus').replaceChildren(new Option('nothing', ''), ...others.map((g) => new Option(label(g), handle(g))));
  showSettings();
  return geometries;
}

/** @param {import('./api.js').Warning} warning */
function warningItem(warning) {
  const place = [fileAndLine(warning), warning.count > 1 ? counted(warning.count, 'time') : ''].filter(Boolean);
  return make('li', {}, warning.message, make('small', {}, place.join(' · ')));
}

/**
 * A swallowed volume can ruin every number, so it comes first and opens the list.
 * @param {import('./api.js').Warning[]} warnings
 */
function warningList(warnings) {
  const swallowed = warnings.filter(({ kind }) => kind === 'swallowed-volume');
  const items = [...swallowed, ...warnings.filter((warning) => !swallowed.includes(warning))].map(warningItem);
  const summary = make('summary', {}, counted(warnings.length, 'warning'));
  const list = make('details', { id: 'warnings' }, summary, make('ul', { class: 'scroll', tabindex: '0' }, ...items));
  if (swallowed.length > 0) {
    summary.append(': mass is lost to overlaps');
    list.append(button({ class: 'link' }, () => change({ ...toTab('overlaps'), sort: 'mass' }), 'Overlaps by mass'));
    list.open = true;
  }
  return list;
}

/** @param {Geometry} geometry */
function facts(geometry) {
  const { warnings, options = {} } = geometry;
  const about = note([size(geometry), ...Object.entries(options).map((pair) => pair.join(' '))].join(' · '));
  return warnings.length > 0 ? [about, warningList(warnings)] : [about];
}

export function showLibrary() {
  if (!dialog.open) dialog.showModal();
  refresh();
}

export async function startLibrary() {
  for (const id of ['library-open', 'library-other']) find(id).addEventListener('click', showLibrary);
  subscribe(() => {
    find('geometry-name').textContent = get('geometry') || 'Open a geometry';
    document.title = get('geometry') ? `${get('geometry')} · xrayd` : 'xrayd';
    document.body.classList.toggle('empty', !get('geometry'));
  });
  watch(
    () => true,
    (_, signal) => {
      fill(find('facts'), async () => facts(await (await request(geometryUrl(get('geometry')), { signal })).json()));
      refresh();
    },
  );
  if (get('geometry')) return;
  const [newest] = await refresh();
  if (newest) open(handle(newest), { replace: true });
  else showLibrary();
}
