// Masses in the lists of volumes and materials. Each has the digits that its error allows, and a click gives more.

import { askJson, wasCancelled } from './api.js';
import { button } from './dom.js';
import { mass } from './format.js';
import { afterPicture } from './painter.js';

/**
 * @typedef {import('./state.js').Query} Query
 * @typedef {{kg: number, error: number}} Estimate
 */

/** Of a list's total, which is quick. A single entry gets the API's default. */
const LIST_PRECISION = '0.01';
/** An error of a larger share is marked, and earns its part a second try without the heavy ones. */
const ROUGH = 0.05;
const MOST_RETRIED = 40;

/** @param {Estimate | undefined} estimate */
const isRough = (estimate) => !estimate || estimate.error > ROUGH * estimate.kg;

/**
 * @param {HTMLElement} cell
 * @param {Estimate | undefined} estimate
 */
function showEstimate(cell, estimate) {
  if (!estimate || estimate.kg === 0) {
    cell.textContent = '–';
    cell.title = 'No ray met any mass of it';
    return;
  }
  const { kg, error } = estimate;
  const digits = Math.floor(Math.log10(kg)) - Math.floor(Math.log10(error)) + 1;
  cell.textContent = `${isRough(estimate) ? '≈' : ''}${mass(kg, Math.min(4, Math.max(1, digits)))}`;
  cell.title = `${mass(kg, 6)} ± ${mass(error, 2)}`;
}

/** @type {(cell: HTMLElement, error: unknown) => void} */
function showFailure(cell, error) {
  if (wasCancelled(error)) return;
  cell.textContent = 'failed';
  cell.title = error instanceof Error ? error.message : String(error);
}

/** The masses of one list. */
export class Masses {
  /**
   * @param {'volume' | 'material'} by What the list holds.
   * @param {Query} scope The filters that say where they are counted.
   * @param {AbortSignal} signal
   */
  constructor(by, scope, signal) {
    this.by = by;
    this.scope = scope;
    this.signal = signal;
    this.filter = by === 'volume' ? 'show' : 'only';
    /** @type {Map<string, HTMLElement>} */
    this.cells = new Map();
    /** @type {Set<string>} Those that were clicked, whose better figures must stay. */
    this.alone = new Set();
  }

  /** @param {string} name */
  cell(name) {
    const cell = button({ class: 'mass', title: 'Weigh it', 'data-mass': name }, () => this.weighAlone(name), 'weigh');
    this.cells.set(name, cell);
    return cell;
  }

  /**
   * @param {Query} query
   * @returns {Promise<{total: Estimate, parts: Map<string, Estimate>}>}
   */
  async ask(query) {
    const { total, error, parts, errors } = await askJson('mass', { ...this.scope, ...query }, this.signal);
    const estimates = Object.keys(parts).map((name) => [name, { kg: parts[name], error: errors[name] }]);
    return { total: { kg: total, error }, parts: new Map(/** @type {[string, Estimate][]} */ (estimates)) };
  }

  /** @type {(names: string[], show: (cell: HTMLElement, name: string) => void) => void} */
  forListed(names, show) {
    for (const name of names) {
      const cell = this.cells.get(name);
      if (cell && !this.alone.has(name)) show(cell, name);
    }
  }

  /** @param {string} name */
  async weighAlone(name) {
    const cell = this.cells.get(name);
    if (!cell) return;
    this.alone.add(name);
    cell.textContent = '…';
    await this.ask({ [this.filter]: name, by: 'none' }).then(
      ({ total }) => showEstimate(cell, total),
      (error) => showFailure(cell, error),
    );
  }

  /**
   * Weighs the entries that have cells, all on the same rays.
   * @param {HTMLElement} [totalCell] For the mass of all that is in the scope.
   */
  async weighAll(totalCell) {
    let names = [...this.cells.keys()];
    this.forListed(names, (cell) => cell.replaceChildren('…'));
    await afterPicture();
    try {
      const query = { by: this.by, precision: LIST_PRECISION };
      const all = await this.ask(query);
      if (totalCell) showEstimate(totalCell, all.total);
      this.forListed(names, (cell, name) => showEstimate(cell, all.parts.get(name)));
      names = names.filter((name) => isRough(all.parts.get(name))).slice(0, MOST_RETRIED);
      if (names.length === 0) return;
      const light = await this.ask({ ...query, [this.filter]: names.join() });
      this.forListed(names, (cell, name) => showEstimate(cell, better(all.parts.get(name), light.parts.get(name))));
    } catch (error) {
      this.forListed(names, (cell) => cell.textContent === '…' && showFailure(cell, error));
      if (totalCell && totalCell.textContent === '…') showFailure(totalCell, error);
    }
  }
}

/** @type {(a: Estimate | undefined, b: Estimate | undefined) => Estimate | undefined} */
const better = (a, b) => (!a || (b && b.error < a.error) ? b : a);
