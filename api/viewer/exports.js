// Takes what is on show elsewhere: as a picture, as data, or as a curl command.

import { ask, errorBox, questionUrl } from './api.js';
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

/** @type {(topic: string, extension: string) => string} */
const fileName = (topic, extension) => `${get('geometry').replace(/[^\w.-]/g, '_')}-${topic}.${extension}`;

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

/** @type {(topic: string, query: Query, format: string) => Promise<void>} */
export const saveAnswer = (topic, query, format) =>
  saving(async () => download(await (await ask(topic, { ...query, format })).blob(), fileName(topic, format)));

/**
 * The rays of the picture on show, one for each CSS pixel.
 * @returns {Query}
 */
function pictureQuery() {
  const extent = extentOnShow();
  const [width, height] = plotSize().map(String);
  const window = extent ? extentText(extent) : get('window');
  return { ...queries.valueQuery(), window, width, height, samples: queries.samples() };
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

/** The question whose answer is the tab's data. */
function dataQuestion() {
  const tab = queries.currentTab();
  if (tab === 'budget') return { topic: tab, query: queries.budgetQuery(), format: 'csv' };
  if (tab === 'overlaps') return { topic: tab, query: queries.overlapsQuery(), format: 'csv' };
  return { topic: queries.pictureTopic(), query: pictureQuery(), format: 'npy' };
}

function savePicture() {
  if (queries.currentTab() === 'budget') saveAnswer('budget', queries.budgetQuery(), 'svg');
  else if (queries.pictureTopic() === 'slice') saveAnswer('slice', pictureQuery(), 'svg');
  else saving(saveFigure);
}

function saveData() {
  const { topic, query, format } = dataQuestion();
  saveAnswer(topic, query, format);
}

/** The command names the token as $TOKEN, so that it is safe to pass on. */
function curlCommand() {
  const { topic, query } = dataQuestion();
  const format = { budget: 'svg', overlaps: 'json' }[topic];
  const url = questionUrl(topic, format ? { ...query, format } : { ...query, ...queries.toneQuery() });
  const header = token() ? ' -H "Authorization: Bearer $TOKEN"' : '';
  return `curl${header} -o ./${fileName(topic, format || 'png')} '${location.origin}${url.replace(/'/g, '%27')}'`;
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
