// Requests to the daemon's public API, and the shapes of its replies as /openapi.yaml gives them.

import { make } from './dom.js';
import { fileAndLine } from './format.js';
import { encode, get } from './state.js';
import { askForToken, authorization, token } from './token.js';

/**
 * @typedef {import('./state.js').Query} Query
 * @typedef {{min: number[], max: number[]}} Bounds
 * @typedef {{kind: string, message: string, count: number, file: string | null, line: number | null}} Warning
 * @typedef {{id: string, names: string[], world: string, volumes: number, placements: number,
 *            entry: string | null, created: string, options?: Query, warnings: Warning[]}} Geometry
 */

export const GEOMETRIES = 'v1/geometries'; // relative, since a proxy may serve the page under a path
const BUSY_RETRIES = 3;
const UNREACHABLE = 'The server cannot be reached.';
const UNSENT = 'could not be sent: it has changed since it was chosen, or the server is down.';

/** A refusal by the daemon. */
class Problem extends Error {
  /**
   * @param {string} detail
   * @param {string} place The file and line at fault, or ''.
   */
  constructor(detail, place) {
    super(detail);
    this.place = place;
  }
}

/**
 * @param {Response} response
 * @param {string} uploaded
 */
async function problemOf(response, uploaded) {
  const body = await response.json().catch(() => ({})); // a proxy's error page is not JSON
  return new Problem(body.detail || `The server answered ${response.status}.`, fileAndLine(body, uploaded));
}

/** @param {unknown} error */
export const wasCancelled = (error) => error instanceof DOMException && error.name === 'AbortError';

/**
 * An error as the page shows it.
 * @param {unknown} error
 */
export function errorBox(error) {
  const place = error instanceof Problem && error.place ? [make('strong', {}, error.place)] : [];
  const message = error instanceof Error ? error.message : String(error);
  return make('div', { class: 'error', role: 'alert' }, ...place, make('span', {}, message));
}

/**
 * Fills `target` with what `load` makes, or with the reason why it failed.
 * @param {HTMLElement} target
 * @param {() => Promise<(Node | string)[]>} load
 */
export async function fill(target, load) {
  target.setAttribute('aria-busy', 'true');
  try {
    target.replaceChildren(...(await load()));
  } catch (error) {
    if (wasCancelled(error)) return;
    target.replaceChildren(errorBox(error));
  }
  target.removeAttribute('aria-busy');
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Sends a request until it is answered: asks for a token if one is needed, and waits while the daemon is busy.
 * @param {() => Promise<Response>} send
 * @param {string} uploaded The name of the file that it sends, if any.
 */
async function persist(send, uploaded = '') {
  for (let retries = 0; ; ) {
    const used = token();
    const response = await send();
    if (response.ok) return response;
    const problem = await problemOf(response, uploaded);
    const wait = Number(response.headers.get('Retry-After'));
    if (response.status === 401 || (response.status === 403 && used)) {
      const reason = used ? `That token was refused: ${problem.message}` : 'This server needs a token.';
      if (token() === used && !(await askForToken(reason))) throw problem;
    } else if (wait > 0 && retries++ < BUSY_RETRIES) {
      await sleep(1000 * wait);
    } else {
      throw problem;
    }
  }
}

/**
 * @param {string} url
 * @param {RequestInit} options
 */
export const request = (url, options = {}) =>
  persist(() =>
    fetch(url, { ...options, headers: authorization(), cache: 'no-store' }).catch((error) => {
      throw wasCancelled(error) ? error : new Error(UNREACHABLE);
    }),
  );

/** @param {string} geometry An id or a name. */
export const geometryUrl = (geometry) => `${GEOMETRIES}/${encodeURIComponent(geometry)}`;

/**
 * @param {string} endpoint
 * @param {Query} query
 */
export const endpointUrl = (endpoint, query) => `${geometryUrl(get('geometry'))}/${endpoint}?${encode(query)}`;

/**
 * A request about the geometry on show.
 * @param {string} endpoint
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export const ask = (endpoint, query, signal) => request(endpointUrl(endpoint, query), { signal });

/** @type {(endpoint: string, query: Query, signal?: AbortSignal) => Promise<any>} */
export const askJson = async (endpoint, query, signal) => (await ask(endpoint, query, signal)).json();

/**
 * Uploads with XMLHttpRequest, since fetch() tells nothing of its progress.
 * @param {File} file
 * @param {Query} query
 * @param {(share: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<Geometry>}
 */
export async function upload(file, query, onProgress, signal) {
  /** @returns {Promise<Response>} */
  const send = () =>
    new Promise((resolve, reject) => {
      const cancel = () => reject(new DOMException('The upload was cancelled.', 'AbortError'));
      if (signal.aborted) return cancel();
      const post = new XMLHttpRequest();
      post.open('POST', `${GEOMETRIES}?${encode(query)}`);
      for (const [name, value] of Object.entries(authorization())) post.setRequestHeader(name, value);
      post.upload.onprogress = (event) => onProgress(event.loaded / event.total);
      post.onload = () => {
        const headers = { 'Retry-After': post.getResponseHeader('Retry-After') || '' };
        resolve(new Response(post.responseText, { status: post.status, headers }));
      };
      post.onerror = () => reject(new Error(`${file.name} ${UNSENT}`));
      post.onabort = cancel;
      signal.addEventListener('abort', () => post.abort());
      post.send(file);
    });
  return (await persist(send, file.name)).json();
}
