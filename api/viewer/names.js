// Buttons that act on a named volume or material, and show whether they are in force.

import { button, findAll } from './dom.js';
import { shortName } from './format.js';
import { change, get, listed, subscribe, toggleListed } from './state.js';

/** @param {HTMLElement} element */
function showPressed(element) {
  const { key = '', name = '' } = element.dataset;
  element.setAttribute('aria-pressed', String(key === 'volume' ? get(key) === name : listed(key, name)));
  return element;
}

/**
 * Shows a volume alone, or everything again.
 * @param {string} name
 */
export function isolateButton(name, title = `Show ${name} alone`) {
  const attributes = { class: 'name', title, 'data-key': 'volume', 'data-name': name };
  return showPressed(button(attributes, () => change({ volume: get('volume') === name ? '' : name }), shortName(name)));
}

/**
 * Puts a name in one of the filters' lists, or takes it out.
 * @param {'hide' | 'only' | 'exclude'} key
 * @param {string} name
 */
export function filterButton(key, name) {
  const attributes = { class: 'toggle', 'aria-label': `${key} ${name}`, 'data-key': key, 'data-name': name };
  return showPressed(button(attributes, () => toggleListed(key, name), key));
}

export const startNames = () => subscribe(() => findAll('[data-key]').forEach(showPressed));
