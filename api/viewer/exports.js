// Takes what is on show elsewhere: as a picture, as data, or as a curl command.

import { ask, errorBox, endpointUrl } from './api.js';
import { extentText } from './camera.js';
import { find, findAs, make } from './dom.js';
import { drawFigure, layOut } from './figure.js';
import { fetchFrame } from './frame.js';
import { extentOnShow, layout, plotSize } from './map.js';
import { picture } from './painter.js';
import * as queries from './query.js';
import { get, subscribe } from './state.js';
import { token } from './token.js';

/** @typedef {import('./state.js').Query} Query */

const PRINT = { ink: '#222', paper: '#fff', font: 'system-ui, sans-serif' };
const SAVED_DENSITY = 2;

/** @type {(endpoint: string, extension: string) => string} */
const fileName = (endpoint, extension) => `${get('geometry').replace(/[^\w.-]/g, '_')}-${endpoint}.${extension}`;

/** @type {(blob: Blob, name: string) => void} */
function download(blob, name) {
  const href = URL.createObjectURL(blob);
  make('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @type {(title: string, ...content: Node[]) => void} */
function tell(title, ...content) {
  find('message-title').textContent = title;
  find('message').replaceChildren(...content);
  findAs('message-dialog', HTMLDialogElement).showModal();
}

/** @param {() => Promise<void>} save */
async function saving(save) {
  find('exports').setAttribute('aria-busy', 'true');
  await save().catch((error) => tell('Nothing was saved', errorBox(error)));
  find('exports').removeAttribute('aria-busy');
}

/** @type {(endpoint: string, query: Query, format: string) => Promise<void>} */
export const saveResponse = (endpoint, query, format) =>
  saving(async () => download(await (await ask(endpoint, { ...query, format })).blob(), fileName(endpoint, format)));

/**
 * The rays of the picture on show, one for each CSS pixel.
 * @returns {Query}
 */
function pictureQuery() {
  const extent = extentOnShow();
  const window = extent ? extentText(extent) : get('window');
  const size = queries.sizeQuery(queries.pictureEndpoint(), window, plotSize());
  return { ...queries.valueQuery(), ...size, samples: queries.samples() };
}

async function saveFigure() {
  const name = fileName('render', 'png');
  const { width, height } = layout();
  const frame = picture.sharp
    ? picture.frames[0]
    : await fetchFrame('render', { ...pictureQuery(), ...queries.toneQuery() });
  const canvas = make('canvas', {});
  const content = { frames: [frame], extent: frame.extent, marks: [] };
  drawFigure(canvas, SAVED_DENSITY, layOut(width, height, true), PRINT, content);
  const blob = await new Promise((resolve) => canvas.toBlob(resolve));
  download(blob, name);
}

/** The request whose response is the tab's data. */
function dataRequest() {
  const tab = queries.currentTab();
  if (tab === 'budget') return { endpoint: tab, query: queries.budgetQuery(), format: 'csv' };
  if (tab === 'overlaps') return { endpoint: tab, query: queries.overlapsQuery(), format: 'csv' };
  return { endpoint: queries.pictureEndpoint(), query: pictureQuery(), format: 'npy' };
}

function savePicture() {
  const endpoint = queries.pictureEndpoint();
  if (queries.currentTab() === 'budget') saveResponse('budget', queries.budgetPlotQuery(), 'svg');
  else if (endpoint === 'render') saving(saveFigure);
  else saveResponse(endpoint, { ...pictureQuery(), ...queries.toneQuery() }, 'svg');
}

function saveData() {
  const { endpoint, query, format } = dataRequest();
  saveResponse(endpoint, query, format);
}

/** The command names the token as $TOKEN, so that it is safe to pass on. */
function curlCommand() {
  const { endpoint, query } = dataRequest();
  const format = { budget: 'svg', overlaps: 'json' }[endpoint];
  const look = endpoint === 'budget' ? queries.budgetPlotQuery() : {};
  const url = endpointUrl(endpoint, format ? { ...query, ...look, format } : { ...query, ...queries.toneQuery() });
  const header = token() ? ' -H "Authorization: Bearer $TOKEN"' : '';
  const address = new URL(url, location.href).href.replace(/'/g, '%27');
  return `curl${header} -o ./${fileName(endpoint, format || 'png')} '${address}'`;
}

async function copyCurl() {
  const command = curlCommand();
  // A page on plain HTTP has no clipboard, unless it comes from this machine.
  const writing = navigator.clipboard ? navigator.clipboard.writeText(command) : Promise.reject();
  const title = await writing.then(() => 'Copied to the clipboard', () => 'Copy this command');
  const text = make('textarea', { id: 'command', readonly: '', rows: '5', 'aria-label': 'The command' }, command);
  tell(title, text);
  text.select();
}

export function startExports() {
  find('save-picture').addEventListener('click', savePicture);
  find('save-data').addEventListener('click', saveData);
  find('copy-curl').addEventListener('click', copyCurl);
  subscribe(() => {
    const table = ['budget', 'overlaps'].includes(queries.currentTab());
    find('save-data').textContent = table ? 'Save .csv' : 'Save .npy';
    findAs('exports', HTMLFieldSetElement).disabled = !get('geometry') || !(table || queries.hasPicture());
  });
}
