// The filters in force, above the picture, so that none is forgotten in a closed section.

import { button, find, make, swatch } from './dom.js';
import { shortName } from './format.js';
import { OUTLINE_COLORS } from './outline.js';
import { FILTERS, currentTab, pictureEndpoint } from './query.js';
import { change, get, subscribe } from './state.js';

/** What else changes the tab's answer, and is as easily forgotten. */
function otherKeys() {
  if (pictureEndpoint() === 'slice') return ['outline'];
  if (pictureEndpoint() === 'grid') return [];
  return ['range', currentTab() === 'budget' ? 'origin' : 'source', 'overlap'];
}

/** @param {string} key */
function chip(key) {
  const names = get(key).split(',').map(shortName);
  const content =
    key === 'outline' && names.length <= OUTLINE_COLORS.length
      ? names.flatMap((name, i) => [swatch(OUTLINE_COLORS[i]), make('span', {}, name)])
      : [make('span', {}, names.join(', '))];
  const attributes = { class: 'chip', title: `Remove ${key}=${get(key)}` };
  return button(attributes, () => change({ [key]: '' }), make('b', {}, key), ...content);
}

export const startChips = () =>
  subscribe(() => find('chips').replaceChildren(...[...FILTERS, ...otherKeys()].filter(get).map(chip)));
