// Numbers and API words as people read them.

/** @type {Record<string, string>} */
const SYMBOLS = {
  'g/cm2': 'g/cm²',
  'g/cm3': 'g/cm³',
  X0: 'X₀',
  'X0/mm': 'X₀/mm',
  lambda: 'λ',
  'lambda/mm': 'λ/mm',
  eta: 'η',
  theta: 'θ',
  phi: 'φ',
};
/** @type {[string, number][]} In kg. */
const MASS_UNITS = [['t', 1e3], ['kg', 1], ['g', 1e-3], ['mg', 1e-6], ['µg', 1e-9], ['ng', 1e-12]];

/** @param {string} word A unit or an axis, as the API spells it. */
export const symbol = (word) => SYMBOLS[word] || word;

/** @param {string} text */
const withMinusSign = (text) => text.replace(/-/g, '−');

/**
 * A measured value, to so many significant digits.
 * @param {number | null} value
 */
export function significant(value, digits = 4) {
  if (value === null) return '–';
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) {
    return withMinusSign(value.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e'));
  }
  return withMinusSign(String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits))));
}

/** @param {number} resolution */
const decimalsFor = (resolution) => Math.min(20, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-9)));

/**
 * Drops the decimals that say nothing at this resolution.
 * @param {number} value
 * @param {number} resolution
 */
export const rounded = (value, resolution) => Number(value.toFixed(decimalsFor(resolution))) + 0;

/**
 * A coordinate, with as many decimals as the resolution calls for.
 * @param {number} value
 * @param {number} resolution
 */
export const fixed = (value, resolution) => withMinusSign(rounded(value, resolution).toFixed(decimalsFor(resolution)));

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/**
 * A mass in the unit that suits it.
 * @param {number} kg
 */
export function mass(kg, digits = 3) {
  const shown = Number(kg.toPrecision(digits));
  const [unit, size] = MASS_UNITS.find(([, least]) => shown >= least) || ['kg', 1];
  return `${significant(shown / size, digits)} ${unit}`;
}

/** @param {number} milliseconds */
export const duration = (milliseconds) =>
  milliseconds < 1000 ? `${significant(milliseconds, 2)} ms` : `${significant(milliseconds / 1000, 2)} s`;

/**
 * A name without the address that GDML writers append.
 * @param {string} name
 */
export const shortName = (name) => name.replace(/(?!^)0x[0-9a-f]{6,}$/i, '');

/** What the daemon calls a file that came alone, and so without a name. */
const LONE_FILE = /^upload\.(gdml|root|stl|obj|ply)$/;
const WHOLE_ARCHIVE = 'upload';

/**
 * Where in an upload something is, or '' if that is not known.
 * @param {{file?: string | null, line?: number | null}} place
 * @param {string} uploaded The name of the file that was sent, if it is known.
 */
export function fileAndLine({ file, line }, uploaded = '') {
  if (file === WHOLE_ARCHIVE) return uploaded;
  const hasLine = line && (line > 1 || !/\.(root|stl|obj|ply)$/i.test(file || '')); // line 1 also stands for none
  return [LONE_FILE.test(file || '') ? uploaded : file, hasLine ? `line ${line}` : ''].filter(Boolean).join(', ');
}
