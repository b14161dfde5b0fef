// The bearer token. It is kept for this browser tab only, and never goes into the URL.

import { find, findAs } from './dom.js';

const KEY = `xrayd-token ${location.pathname}`; // behind a proxy, several daemons share an origin
const dialog = findAs('token-dialog', HTMLDialogElement);
const input = findAs('token', HTMLInputElement);

/** @type {Promise<boolean> | null} */
let asking = null;

export const token = () => sessionStorage.getItem(KEY) || '';

/** @returns {Record<string, string>} */
export const authorization = () => (token() ? { Authorization: `Bearer ${token()}` } : {});

/**
 * Asks the user, once for all the requests that are waiting. False if they decline.
 * @param {string} reason
 */
export function askForToken(reason) {
  if (asking) return asking;
  find('token-reason').textContent = reason;
  input.value = '';
  dialog.returnValue = '';
  dialog.showModal();
  asking = new Promise((resolve) => {
    const finish = () => {
      const given = dialog.returnValue === 'use';
      if (given) sessionStorage.setItem(KEY, input.value.trim());
      asking = null;
      resolve(given);
    };
    dialog.addEventListener('close', finish, { once: true });
  });
  return asking;
}
