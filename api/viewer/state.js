// The viewer's whole state is the URL's query: `geometry`, `tab`, `pick` and the API's own parameters.

/**
 * An empty value stands for a parameter that is left out. `group`, which repeats, has a line for each time.
 * @typedef {Record<string, string>} Query
 */

/**
 * What loses its meaning when a parameter changes, unless the same change sets it too.
 * @type {Record<string, string[]>}
 */
const DEPENDENTS = {
  view: ['direction', 'up', 'window', 'pick', 'source', 'range'],
  direction: ['view', 'window', 'pick'],
  volume: ['window', 'pick', 'origin', 'range', 'limits', 'mother', 'parts', 'outline'],
  quantity: ['limits', 'scale'],
  minus: ['limits'],
  axis: ['span', 'over'],
};

function readAddress() {
  const given = new URLSearchParams(location.search);
  if (given.has('group')) given.set('group', given.getAll('group').join('\n'));
  return given;
}

let parameters = readAddress();
let revision = 0;
/** @type {(() => void)[]} */
const listeners = [];
const notify = () => listeners.forEach((listener) => listener());

/** @param {string} key */
export const get = (key) => parameters.get(key) || '';

/** @param {string[]} keys */
export const select = (keys) => Object.fromEntries(keys.map((key) => [key, get(key)]));

/**
 * A parameter as numbers, or null unless it is `count` finite ones.
 * @param {string} key
 * @param {number} count
 */
export function numbers(key, count) {
  const values = get(key).split(',').map(Number);
  return values.length === count && values.every(Number.isFinite) ? values : null;
}

/**
 * A query string that keeps its commas readable.
 * @param {Query} query
 */
export function encode(query) {
  const given = Object.entries(query)
    .flatMap(([key, value]) => (key === 'group' ? value.split('\n') : [value]).map((one) => [key, one]))
    .filter(([, value]) => value !== '');
  return given.map((pair) => pair.map(encodeURIComponent).join('=').replace(/%2C/g, ',')).join('&');
}

/**
 * Changes the state but not yet the URL, as a gesture does many times a second. settle() ends it.
 * @param {Query} changes
 */
export function glide(changes) {
  const changed = Object.keys(changes).filter((key) => changes[key] !== get(key));
  const stale = changed.flatMap((key) => DEPENDENTS[key] || []).filter((key) => !(key in changes));
  stale.forEach((key) => parameters.delete(key));
  for (const key of changed) {
    if (changes[key]) parameters.set(key, changes[key]);
    else parameters.delete(key);
  }
  notify();
}

/** Writes the state to the URL, as one step for the Back button. */
export function settle({ replace = false } = {}) {
  const query = encode(Object.fromEntries(parameters));
  if (query === encode(Object.fromEntries(readAddress()))) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', query ? `?${query}` : location.pathname);
}

/** @param {Query} changes */
export function change(changes) {
  glide(changes);
  settle();
}

/**
 * Starts afresh with a geometry. Its name may have moved, so everything is asked for again.
 * @param {string} geometry
 */
export function open(geometry, { replace = false } = {}) {
  if (!replace) parameters = new URLSearchParams();
  revision++;
  glide({ geometry });
  settle({ replace });
}

/**
 * Whether a name is in one of the comma-separated lists, such as `hide`.
 * @param {string} key
 * @param {string} name
 */
export const listed = (key, name) => `,${get(key)},`.includes(`,${name},`);

/**
 * @param {string} key
 * @param {string} name
 */
export function toggleListed(key, name) {
  const list = listed(key, name) ? `,${get(key)},`.replace(`,${name},`, ',') : `${get(key)},${name}`;
  change({ [key]: list.replace(/^,|,$/g, '') });
}

/** Differs whenever the same request might get another answer. */
export const subject = () => `${revision}/${get('geometry')}`;

/**
 * Calls `listener` now and after every change.
 * @param {() => void} listener
 */
export function subscribe(listener) {
  listeners.push(listener);
  listener();
}

/**
 * Calls `load` whenever the geometry or what `depend` returns has changed, and first cancels the call before.
 * Nothing is loaded without a geometry, or while `depend` returns null.
 * @template T
 * @param {() => T | null} depend
 * @param {(value: T, signal: AbortSignal) => unknown} load
 */
export function watch(depend, load) {
  let known = '';
  let running = new AbortController();
  subscribe(() => {
    const value = get('geometry') ? depend() : null;
    const key = JSON.stringify([subject(), value]);
    if (key === known) return;
    known = key;
    running.abort();
    running = new AbortController();
    if (value !== null) load(value, running.signal);
  });
}

window.addEventListener('popstate', () => {
  parameters = readAddress();
  notify();
});
