// Which of the state's parameters go to which route. The API refuses any that have no effect.

import { get, select } from './state.js';

/** @typedef {import('./state.js').Query} Query */

export const FILTERS = ['volume', 'exclude', 'only', 'hide', 'within'];
export const PLANE = ['view', 'direction', 'up', 'origin'];
const TABS = ['render', 'slice', 'budget', 'overlaps', 'compare'];
const BUDGET_QUANTITIES = ['x0', 'lambda', 'density', 'length'];
const DEFAULT_ENERGY_KEV = '500';

export const defaultTab = () => (get('minus') ? 'compare' : 'render');
export const currentTab = () => (TABS.includes(get('tab')) ? get('tab') : defaultTab());

/** The route that draws a tab's picture. The overlaps are shown in a slice. */
export const pictureEndpoint = (tab = currentTab()) => (['slice', 'overlaps'].includes(tab) ? 'slice' : 'render');

/** Whether the tab has a picture to show. */
export const hasPicture = () => currentTab() !== 'budget' && (currentTab() !== 'compare' || get('minus') !== '');

export const energy = () => (get('quantity') === 'transmission' ? get('energy') || DEFAULT_ENERGY_KEV : '');

/**
 * What decides the value of a ray in the picture.
 * @returns {Query}
 */
export function valueQuery() {
  if (pictureEndpoint() === 'slice') return select([...PLANE, ...FILTERS]);
  const minus = currentTab() === 'compare' ? get('minus') : '';
  return { ...select([...PLANE, 'source', 'range', 'quantity', ...FILTERS]), energy: energy(), minus };
}

/**
 * How values become colours.
 * @returns {Query}
 */
export function toneQuery() {
  if (pictureEndpoint() === 'slice') return {};
  return select(currentTab() === 'compare' ? ['limits'] : ['colormap', 'scale', 'limits']);
}

export const samples = () => (pictureEndpoint() === 'render' ? get('samples') : '');

export const budgetQuantity = () => (BUDGET_QUANTITIES.includes(get('quantity')) ? get('quantity') : '');

export const budgetSplit = () => get('by') || (get('mother') || get('parts') ? 'volume' : '');

/** @returns {Query} */
export const budgetQuery = () => ({
  ...select(['axis', 'bins', 'span', 'over', 'by', 'mother', 'parts', 'top', 'rays', 'minus']),
  ...select(['origin', 'range', ...FILTERS]),
  quantity: budgetQuantity(),
});

/** @returns {Query} */
export const overlapsQuery = () => select(['tolerance', ...FILTERS]);
