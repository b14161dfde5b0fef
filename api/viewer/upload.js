// Uploads what is chosen, or dropped anywhere on the page, and asks what a mesh is made of.

import { errorBox, upload, wasCancelled } from './api.js';
import { LOOSE_FILES, packChosen, packDropped } from './archive.js';
import { find, findAs } from './dom.js';
import { dialog, showLibrary } from './library.js';
import { change, get, open } from './state.js';
import { currentTab } from './query.js';

const MESH_ENDING = /\.(stl|obj|ply)(\.(gz|bz2|xz|zst))*$/i;
const ENDINGS = /(\.(gdml|xml|root|stl|obj|ply|zip|tar|t?gz|t?bz2|t?xz|t?zst))+$/i;
const NO_MATERIAL = 'a mesh does not say what it is made of';

const chooser = findAs('file', HTMLInputElement);
const meshForm = find('mesh-form');
const fields = {
  name: findAs('upload-name', HTMLInputElement),
  entry: findAs('upload-entry', HTMLInputElement),
  material: findAs('mesh-material', HTMLInputElement),
  meshUnit: findAs('mesh-unit', HTMLSelectElement),
  rootUnit: findAs('root-unit', HTMLSelectElement),
  object: findAs('root-object', HTMLInputElement),
};
const progress = findAs('upload-progress', HTMLProgressElement);

/** @type {File | null} The file to send once the user has given, or mended, its options. */
let waiting = null;
let sending = new AbortController();

/**
 * A valid name for a geometry, or '' if the file's name yields none.
 * @param {File} file
 */
function nameFor(file) {
  if (file.name === LOOSE_FILES) return '';
  const stem = file.name.normalize('NFD').replace(/[\u0300-\u036f]/g, '').replace(ENDINGS, '');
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
  find('upload-again').hidden = !error || !waiting || !meshForm.hidden;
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

/**
 * A mesh does not say what it is made of, so it waits for the user to.
 * @param {File} file
 */
function askAboutMesh(file) {
  waiting = file;
  showLibrary();
  find('mesh-name').textContent = file.name;
  meshForm.hidden = false;
  find('root-options').hidden = true;
  fields.material.select();
  fields.material.focus();
}

/**
 * The daemon refuses an option that the format does not take, so a mesh's go only with a mesh.
 * @param {File} file
 * @returns {import('./state.js').Query}
 */
function optionsFor(file) {
  const { name, entry, material, meshUnit, rootUnit, object } = fields;
  const options = meshForm.hidden ? { unit: rootUnit, object } : { material, unit: meshUnit };
  const given = Object.entries({ entry, ...options }).map(([key, field]) => [key, field.value.trim()]);
  return { name: name.value.trim() || nameFor(file), ...Object.fromEntries(given) };
}

/** Ends the upload under way, and the question about the last file. */
function startAfresh() {
  sending.abort();
  waiting = null;
  meshForm.hidden = find('upload-status').hidden = true;
  find('root-options').hidden = false;
  showError(null);
}

/** @param {File} file */
async function send(file) {
  sending.abort();
  sending = new AbortController();
  const { signal } = sending;
  const query = optionsFor(file);
  showLibrary();
  showError(null);
  showProgress(file, 0);
  try {
    const geometry = await upload(file, query, (share) => showProgress(file, share), signal);
    for (const field of [fields.name, fields.entry, fields.rootUnit, fields.object]) field.value = '';
    startAfresh();
    dialog.close();
    showUploaded(query.name || geometry.id);
  } catch (error) {
    if (wasCancelled(error)) return;
    waiting = file;
    // Only the daemon can tell a mesh in an archive, or under another ending.
    if (meshForm.hidden && error instanceof Error && error.message.includes(NO_MATERIAL)) askAboutMesh(file);
    else showError(error);
  }
  find('upload-status').hidden = true;
}

/** @param {Promise<File> | File} packed */
async function take(packed) {
  startAfresh();
  try {
    const file = await packed;
    if (MESH_ENDING.test(file.name)) askAboutMesh(file);
    else send(file);
  } catch (error) {
    showLibrary();
    showError(error);
  }
}

/** @param {DragEvent} event */
function drag(event) {
  if (!event.dataTransfer || !event.dataTransfer.types.includes('Files')) return;
  event.preventDefault();
  document.body.classList.toggle('dropping', event.type === 'dragover');
  if (event.type === 'drop') take(packDropped(event.dataTransfer));
}

export function startUpload() {
  chooser.addEventListener('change', () => {
    if (chooser.files && chooser.files.length > 0) take(packChosen([...chooser.files]));
    chooser.value = '';
  });
  meshForm.addEventListener('submit', (event) => {
    event.preventDefault();
    if (waiting) send(waiting);
  });
  find('upload-again').addEventListener('click', () => waiting && send(waiting));
  find('upload-cancel').addEventListener('click', startAfresh);
  window.addEventListener('dragover', drag);
  window.addEventListener('dragleave', drag);
  window.addEventListener('drop', drag);
}
