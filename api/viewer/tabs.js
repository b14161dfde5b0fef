// The row of tabs.

import { isAngular } from './camera.js';
import { find, findAll } from './dom.js';
import { currentTab, defaultTab, pictureEndpoint } from './query.js';
import { change, get, subscribe } from './state.js';

const tabs = findAll('[role=tab]');

/**
 * The change of state that goes to a tab.
 * @param {string} tab
 * @returns {import('./state.js').Query}
 */
export function toTab(tab) {
  /** @param {string} name */
  const crosses = (name) => (tab === name) !== (currentTab() === name);
  // A budget's rays start at the origin, as an η–φ map's do. To a plane, origin and range mean something else.
  const reframing = crosses('budget') && !isAngular();
  return {
    tab: tab === 'render' && defaultTab() === 'render' ? '' : tab,
    ...(crosses('compare') ? { limits: '' } : {}),
    ...(crosses('rz') ? { window: '', pick: '', limits: '', scale: '', over: '', samples: '' } : {}),
    ...(reframing ? { origin: '', range: '' } : {}),
    ...(reframing && get('origin') ? { window: '', pick: '' } : {}),
    ...(pictureEndpoint(tab) === 'slice' ? { source: '' } : {}),
    ...(pictureEndpoint(tab) === 'slice' && isAngular() ? { view: '', origin: '' } : {}),
  };
}

/** @param {KeyboardEvent} event */
function step(event) {
  const at = tabs.findIndex((tab) => tab === event.target);
  const next = { ArrowLeft: at + tabs.length - 1, ArrowRight: at + 1, Home: 0, End: tabs.length - 1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  tabs[next % tabs.length].focus();
  tabs[next % tabs.length].click();
}

export function startTabs() {
  for (const tab of tabs) {
    tab.addEventListener('click', () => change(toTab(tab.id.replace('tab-', ''))));
    tab.addEventListener('keydown', step);
  }
  subscribe(() => {
    const chosen = `tab-${currentTab()}`;
    for (const tab of tabs) {
      tab.setAttribute('aria-selected', String(tab.id === chosen));
      tab.tabIndex = tab.id === chosen ? 0 : -1;
    }
    find('stage').setAttribute('aria-labelledby', chosen);
  });
}
