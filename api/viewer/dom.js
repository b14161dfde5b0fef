// Finds and makes elements. Strings always become text nodes, so a name from a file is never markup.

/**
 * The page's element of this id.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function findAs(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`The page has no ${type.name} called ${id}.`);
  return element;
}

/** @param {string} id */
export const find = (id) => findAs(id, HTMLElement);

/** @param {string} selector */
export const findAll = (selector) =>
  [...document.querySelectorAll(selector)].filter(
    /** @returns {element is HTMLElement} */ (element) => element instanceof HTMLElement,
  );

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @param {Record<string, string>} attributes
 * @param {() => unknown} action
 * @param {...(Node | string)} children
 */
export function button(attributes, action, ...children) {
  const element = make('button', { type: 'button', ...attributes }, ...children);
  element.addEventListener('click', action);
  return element;
}

/** @param {string} text */
export const note = (text) => make('p', { class: 'note' }, text);

/** @param {string} color */
export function swatch(color) {
  const element = make('span', { class: 'swatch' });
  element.style.backgroundColor = color;
  return element;
}

/**
 * Runs `action` once the calls have paused.
 * @param {number} milliseconds
 * @param {() => void} action
 */
export function afterPause(milliseconds, action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = window.setTimeout(action, milliseconds);
  };
}
