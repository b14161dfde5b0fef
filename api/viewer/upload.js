// Uploads a file that is chosen, or dropped anywhere on the page.

import { errorBox, upload, wasCancelled } from './api.js';
import { find, findAs } from './dom.js';
import { dialog, showLibrary } from './library.js';
import { change, get, open } from './state.js';
import { currentTab } from './query.js';

const chooser = findAs('file', HTMLInputElement);
const nameField = findAs('upload-name', HTMLInputElement);
const entryField = findAs('upload-entry', HTMLInputElement);
const progress = findAs('upload-progress', HTMLProgressElement);

/** @type {File | null} The file that was refused, to send again under another name or entry. */
let refused = null;
let sending = new AbortController();

/**
 * A valid name for a geometry, or '' if the file's name yields none.
 * @param {File} file
 */
function nameFor(file) {
  const stem = file.name.normalize('NFD').replace(/[\u0300-\u036f]|(\.(gdml|xml|gz|tgz|tar|zip))+$/gi, '');
  const name = stem.replace(/[^\w.-]+/g, '-').replace(/^[^A-Za-z0-9]+/, '').slice(0, 64);
  return /^[0-9a-f]{32}$/i.test(name) ? '' : name;
}

/** @type {(file: File, share: number) => void} */
function showProgress(file, share) {
  find('upload-status').hidden = false;
  find('upload-text').textContent =
    share < 1 ? `Sending ${file.name}: ${Math.floor(100 * share)}%` : `Reading ${file.name}…`;
  if (share < 1) progress.value = share;
  else progress.removeAttribute('value');
}

/** @param {unknown} error Or null for none. */
function showError(error) {
  find('upload-error').replaceChildren(...(error ? [errorBox(error)] : []));
  find('upload-again').hidden = !error || !refused;
}

/**
 * In the comparison tab a new file is the other version; anywhere else it takes the screen.
 * @param {string} geometry
 */
function showUploaded(geometry) {
  const first = get('geometry');
  if (currentTab() !== 'compare' || !first || first === geometry) return open(geometry);
  change({ minus: geometry });
  open(first, { replace: true });
}

/** @param {File} file */
async function send(file) {
  sending.abort();
  sending = new AbortController();
  const { signal } = sending;
  const query = { name: nameField.value.trim() || nameFor(file), entry: entryField.value.trim() };
  showLibrary();
  showError(null);
  showProgress(file, 0);
  try {
    const geometry = await upload(file, query, (share) => showProgress(file, share), signal);
    nameField.value = entryField.value = '';
    dialog.close();
    showUploaded(query.name || geometry.id);
  } catch (error) {
    if (wasCancelled(error)) return;
    refused = file;
    showError(error);
  }
  find('upload-status').hidden = true;
}

/** @param {FileList | null} files */
function take(files) {
  if (!files || files.length === 0) return;
  if (files.length === 1) {
    send(files[0]);
  } else {
    refused = null;
    showLibrary();
    showError('Drop one file at a time. Files that include each other go together in a zip or tar archive.');
  }
}

/** @param {DragEvent} event */
function drag(event) {
  if (!event.dataTransfer || !event.dataTransfer.types.includes('Files')) return;
  event.preventDefault();
  document.body.classList.toggle('dropping', event.type === 'dragover');
  if (event.type === 'drop') take(event.dataTransfer.files);
}

export function startUpload() {
  chooser.addEventListener('change', () => {
    take(chooser.files);
    chooser.value = '';
  });
  find('upload-again').addEventListener('click', () => refused && send(refused));
  find('upload-cancel').addEventListener('click', () => {
    sending.abort();
    find('upload-status').hidden = true;
  });
  window.addEventListener('dragover', drag);
  window.addEventListener('dragleave', drag);
  window.addEventListener('drop', drag);
}
