// Buttons that act on a named volume or material, and show whether they are in force.

import { button, findAll } from './dom.js';
import { shortName } from './format.js';
import { budgetSplit, currentTab, isGrouped } from './query.js';
import { change, get, listed, subscribe, toggleListed } from './state.js';

/** A budget's rays start at the vertex, so a volume must stay where it stands. A picture frames it alone. */
const isolatingKey = () => (currentTab() === 'budget' ? 'show' : 'volume');

/** @param {HTMLElement} element */
function showPressed(element) {
  const { key = '', name = '' } = element.dataset;
  element.setAttribute('aria-pressed', String(key === 'volume' ? get(isolatingKey()) === name : listed(key, name)));
  return element;
}

/**
 * @param {string} name
 * @param {boolean} hasDaughters By which a budget of subdetectors is then split.
 */
function isolate(name, hasDaughters) {
  const chosen = get(isolatingKey()) === name ? '' : name;
  if (isolatingKey() === 'volume') return change({ volume: chosen });
  const opens = hasDaughters && budgetSplit() === 'volume' && !isGrouped();
  change({ show: chosen, volume: '', by: budgetSplit(), mother: opens ? chosen : '', parts: '' });
}

/**
 * Shows a volume alone, or everything again.
 * @param {string} name
 * @param {string} about
 */
export function isolateButton(name, about, hasDaughters = false) {
  const attributes = { class: 'name', title: `Show ${name} alone\n${about}`, 'data-key': 'volume', 'data-name': name };
  return showPressed(button(attributes, () => isolate(name, hasDaughters), shortName(name)));
}

/**
 * Puts a name in one of the filters' lists, or takes it out.
 * @param {'show' | 'hide' | 'only' | 'exclude'} key
 * @param {string} name
 */
export function filterButton(key, name) {
  const attributes = { class: 'toggle', 'aria-label': `${key} ${name}`, 'data-key': key, 'data-name': name };
  return showPressed(button(attributes, () => toggleListed(key, name), key));
}

export const startNames = () => subscribe(() => findAll('[data-key]').forEach(showPressed));
