// The settings. A field's name is its parameter; fields that share a name are the parts of a list of numbers.

import { depthSpan, startBounds } from './bounds.js';
import { isAngular, isPlanar, isRz, lookAlong, moveTo, plane } from './camera.js';
import { find, findAll, findAs } from './dom.js';
import { fixed, rounded } from './format.js';
import { onPicture, picture } from './painter.js';
import { budgetQuantity, budgetSplit, currentTab, gridQuantity, isGrouped, pictureEndpoint } from './query.js';
import { change, get, glide, settle, subscribe } from './state.js';
import { dot } from './vector.js';

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/** @type {Record<string, string>} */
const VIEW_NAMES = { '': 'z', 1: 'x', 2: 'y', 3: 'z' };
/** @type {Record<string, () => string>} What a field shows, by its id, where that is not just its parameter. */
const SHOWN = {
  'budget-by': budgetSplit,
  'budget-quantity': budgetQuantity,
  'grid-quantity': gridQuantity,
  'grid-samples': () => (isRz() ? get('samples') : ''),
  samples: () => (isRz() ? '' : get('samples')),
};
const EXAMPLE_GROUPS = {
  volume: 'Pixel = PixelBarrel,Disc*\nStrips = TIB,TOB',
  material: 'Sensors = *Si*\nMetal = *Al*,*Cu*',
};
const slider = findAs('depth', HTMLInputElement);

/** @type {(root: ParentNode, name?: string) => Field[]} */
const fieldsIn = (root, name) =>
  [...root.querySelectorAll('input'), ...root.querySelectorAll('select'), ...root.querySelectorAll('textarea')].filter(
    (field) => field.name && (!name || field.name === name),
  );

/**
 * The fields that make up one parameter with this one.
 * @param {Field} field
 */
const partsOf = (field) => fieldsIn(field.closest('.parts') || field.parentElement || field, field.name);

/**
 * A part that is left blank takes its placeholder, which shows its default.
 * @param {Field} field
 */
function valueOf(field) {
  const parts = partsOf(field);
  if (parts.every((part) => part.value.trim() === '')) return '';
  return parts.map((part) => part.value.trim() || part.getAttribute('placeholder')).join();
}

/** The scale and limits of the picture on show, if it has any. */
const toneOnShow = () => (picture.frames.length > 0 ? picture.frames[picture.frames.length - 1].tone : null);

/** @param {string} limits */
const suitLog = (limits) => parseFloat(limits) > 0;

/** @param {string} text A group on each line, as `Label = names`. */
const tidyGroups = (text) =>
  text
    .split('\n')
    .map((line) => line.trim().replace(/\s*=\s*/, '='))
    .filter(Boolean)
    .join('\n');

/**
 * The change that a new value makes, with what must follow it.
 * @param {string} name
 * @param {string} value
 * @returns {import('./state.js').Query}
 */
function changeFor(name, value) {
  if (name === 'view') return { direction: '', up: '', ...lookAlong(value) };
  if (name === 'by') return { by: value, mother: '', parts: '' };
  if (name === 'group') return { group: tidyGroups(value), by: budgetSplit(), mother: '', parts: '', top: '' };
  if (name === 'mother' || name === 'parts') return { by: 'volume', mother: '', parts: '', [name]: value };
  if (name === 'scale' && value === 'log' && !suitLog(get('limits'))) return { scale: value, limits: '' };
  // Limits alone would make the scale linear, though the user chose them by a logarithmic colour bar.
  const { scale } = toneOnShow() || { scale: '' };
  if (name === 'limits' && value && scale === 'log') return { limits: value, scale: suitLog(value) ? 'log' : 'linear' };
  return { [name]: value };
}

/** @param {Event} event */
function apply({ target }) {
  const field = fieldsIn(find('settings')).find((one) => one === target);
  if (field) change(changeFor(field.name, valueOf(field)));
}

/**
 * Shows a value, even one from a link that the list of choices lacks.
 * @param {HTMLSelectElement} list
 * @param {string} value
 */
function choose(list, value) {
  const isDefault = value === list.dataset.default;
  if (!isDefault && ![...list.options].some((option) => option.value === value)) list.add(new Option(value, value));
  list.value = isDefault ? '' : value;
}

/** @param {Field} field */
function show(field) {
  const value = field.id in SHOWN ? SHOWN[field.id]() : get(field.name);
  if (field instanceof HTMLSelectElement) {
    choose(field, value);
  } else if (field instanceof HTMLInputElement && field.type === 'radio') {
    field.checked = !get('direction') && field.value === (VIEW_NAMES[value] || value);
  } else {
    const parts = partsOf(field);
    const text = parts.length > 1 ? value.split(',')[parts.indexOf(field)] || '' : value;
    // What is being typed stays, unless its own parameter has changed.
    const isTyped = field.name === 'group' && tidyGroups(field.value) === text;
    if (field.dataset.shown !== text && !isTyped) field.value = text;
    field.dataset.shown = text;
  }
}

/**
 * @param {string} name
 * @param {(string | number)[]} defaults
 */
function showDefaults(name, defaults) {
  for (const field of fieldsIn(find('settings'), name)) {
    field.setAttribute('placeholder', String(defaults[partsOf(field).indexOf(field)]));
  }
}

function showSlider() {
  const { origin, w } = plane();
  const [near, far] = depthSpan(w);
  const step = 10 ** Math.floor(Math.log10((far - near || 1) / 1000));
  slider.min = String(Math.floor(near / step) * step);
  slider.max = String(far);
  slider.step = String(step);
  slider.value = String(dot(origin, w));
  find('depth-value').textContent = `${fixed(dot(origin, w), step)} mm`;
}

/** An element with `data-when` shows only while one of its words holds. */
function showWhatApplies() {
  const tab = currentTab();
  const render = tab === 'render' || tab === 'compare';
  const holding = {
    [tab]: true,
    picture: tab !== 'budget',
    xray: render,
    cut: pictureEndpoint() === 'slice',
    plane: tab !== 'budget' && isPlanar(),
    photons: render && get('quantity') === 'transmission',
    split: budgetSplit() !== 'none',
    ranked: budgetSplit() !== 'none' && !isGrouped(),
    subdetectors: budgetSplit() === 'volume' && !isGrouped(),
    unpaired: tab === 'compare' && !get('minus'),
    picked: tab !== 'budget' && get('pick') !== '',
  };
  for (const element of findAll('[data-when]')) {
    element.hidden = !(element.dataset.when || '').split(' ').some((word) => holding[word]);
  }
}

export function showSettings() {
  showWhatApplies();
  fieldsIn(find('settings')).forEach(show);
  showDefaults('range', [isAngular() || get('source') || currentTab() === 'budget' ? 0 : '-inf', 'inf']);
  showDefaults('direction', plane().w.map((component) => rounded(component, 1e-4)));
  showDefaults('up', plane().up.map((component) => rounded(component, 1e-4)));
  showDefaults('span', { theta: [0, 180], costheta: [-1, 1], phi: [-180, 180] }[get('axis')] || [-3, 3]);
  showDefaults('group', [EXAMPLE_GROUPS[budgetSplit() === 'volume' ? 'volume' : 'material']]);
  showSlider();
}

export function startControls() {
  find('settings').addEventListener('change', apply);
  find('groups').addEventListener('keydown', (event) => event.key === 'Enter' && apply(event));
  slider.addEventListener('input', () => glide(moveTo(slider.valueAsNumber)));
  slider.addEventListener('change', () => settle());
  subscribe(showSettings);
  startBounds();
  onPicture(() => {
    const frame = picture.frames[picture.frames.length - 1];
    if (frame && isRz()) showDefaults('window', frame.extent.map((edge) => Number(edge.toPrecision(5))));
    const tone = toneOnShow();
    if (tone) showDefaults('limits', tone.limits.map((limit) => Number(limit.toPrecision(3))));
  });
}
