// Which of the state's parameters go to which route. The API refuses any that have no effect.

import { shortName } from './format.js';
import { get, select } from './state.js';

/** @typedef {import('./state.js').Query} Query */

export const FILTERS = ['volume', 'exclude', 'only', 'hide', 'show', 'within'];
export const PLANE = ['view', 'direction', 'up', 'origin'];
const TABS = ['render', 'slice', 'rz', 'budget', 'overlaps', 'compare'];
/** @type {Record<string, string>} The overlaps are shown in a slice. */
const PICTURE_ENDPOINTS = { slice: 'slice', overlaps: 'slice', rz: 'grid' };
const BUDGET_QUANTITIES = ['x0', 'lambda', 'density', 'length'];
const DEFAULT_ENERGY_KEV = '500';

export const defaultTab = () => (get('minus') ? 'compare' : 'render');
export const currentTab = () => (TABS.includes(get('tab')) ? get('tab') : defaultTab());

/** The route that draws a tab's picture. */
export const pictureEndpoint = (tab = currentTab()) => PICTURE_ENDPOINTS[tab] || 'render';

/** Whether the tab has a picture to show. */
export const hasPicture = () => currentTab() !== 'budget' && (currentTab() !== 'compare' || get('minus') !== '');

export const energy = () => (get('quantity') === 'transmission' ? get('energy') || DEFAULT_ENERGY_KEV : '');

export const gridQuantity = () => (['x0', 'lambda'].includes(get('quantity')) ? get('quantity') : '');

/** A slice and an r–z map know only the default rule. */
export const overlapRule = () => (pictureEndpoint() === 'render' ? get('overlap') : '');

/**
 * What decides the value of a pixel.
 * @returns {Query}
 */
export function valueQuery() {
  if (pictureEndpoint() === 'slice') return select([...PLANE, ...FILTERS]);
  if (pictureEndpoint() === 'grid') return { axes: 'z,r', ...select(['over', ...FILTERS]), quantity: gridQuantity() };
  const minus = currentTab() === 'compare' ? get('minus') : '';
  return { ...select([...PLANE, 'source', 'range', 'quantity', 'overlap', ...FILTERS]), energy: energy(), minus };
}

/**
 * The part of the plane and its pixels, which a grid calls by other names.
 * @param {string} endpoint
 * @param {string} window
 * @param {number[]} size
 * @returns {Query}
 */
export const sizeQuery = (endpoint, window, [width, height]) =>
  endpoint === 'grid'
    ? { span: window, bins: `${width},${height}`, format: 'png' }
    : { window, width: String(width), height: String(height) };

/**
 * How values become colours.
 * @returns {Query}
 */
export function toneQuery() {
  if (pictureEndpoint() === 'slice') return select(['outline']);
  return select(currentTab() === 'compare' ? ['limits'] : ['colormap', 'scale', 'limits']);
}

export const samples = () => (pictureEndpoint() === 'slice' ? '' : get('samples'));

export const budgetQuantity = () => (BUDGET_QUANTITIES.includes(get('quantity')) ? get('quantity') : '');

export const budgetSplit = () => get('by') || (get('mother') || get('parts') ? 'volume' : '');

export const isGrouped = () => get('group') !== '' && get('by') !== 'none';

/** @returns {Query} */
export const budgetQuery = () => ({
  ...select(['axis', 'bins', 'span', 'over', 'by', 'rays', 'minus']),
  ...select(isGrouped() ? ['group'] : ['mother', 'parts', 'top']),
  ...select(['origin', 'range', 'overlap', ...FILTERS]),
  quantity: budgetQuantity(),
});

/**
 * The daemon would name the plot after the world, though only a part of it is shown.
 * @returns {Query}
 */
export function budgetPlotQuery() {
  const shown = get('show').split(',').map(shortName).join(', ');
  return { ...budgetQuery(), title: shown && !get('minus') ? `Material budget of ${shown}` : '' };
}

/** @returns {Query} */
export const overlapsQuery = () => select(['tolerance', 'sort', 'minus', ...FILTERS]);
