/**
 * Makes an element. Strings become text nodes, so no name is ever read as markup.
 * @param {string} spec the tag, then any classes, with dots between
 * @param {...(Node|string|number|false|null)} children
 * @returns {HTMLElement}
 */
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const child of children) {
    if (child !== false && child !== null) node.append(child instanceof Node ? child : String(child));
  }
  return node;
}

/**
 * @param {string} spec
 * @param {string} label
 * @param {() => void} onClick
 * @returns {HTMLButtonElement}
 */
function button(spec, label, onClick) {
  const node = /** @type {HTMLButtonElement} */ (el(spec, label));
  node.addEventListener("click", onClick);
  return node;
}

/**
 * @param {string} spec
 * @param {(Node|string)[]} heads
 * @param {HTMLElement[]} rows
 * @returns {HTMLElement}
 */
function table(spec, heads, rows) {
  const body = el("tbody");
  rows.forEach((row) => body.append(row));
  return el(spec, el("thead", el("tr", ...heads.map((head) => el("th", head)))), body);
}

/**
 * @param {...(Node|string|number)} cells
 * @returns {HTMLElement}
 */
function row(...cells) {
  return el("tr", ...cells.map((cell) => el("td", cell)));
}

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
