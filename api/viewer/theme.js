// Light or dark: the system's choice until the user makes another, which this browser then remembers.

import { find } from './dom.js';
import { redraw } from './map.js';

const KEY = 'xrayd-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = () => (systemIsDark.matches ? 'dark' : 'light');
const theme = () => localStorage.getItem(KEY) || systemTheme();

function showTheme() {
  document.documentElement.dataset.theme = theme();
  redraw();
}

export function startTheme() {
  find('theme').addEventListener('click', () => {
    const other = theme() === 'dark' ? 'light' : 'dark';
    if (other === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other);
    showTheme();
  });
  systemIsDark.addEventListener('change', showTheme);
  showTheme();
}
