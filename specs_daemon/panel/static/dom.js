// Building and updating the page. Text only ever becomes text nodes, so no word can turn into markup.

const SVG = new Set(["svg", "path", "circle", "line", "text", "g"]);
const HANDLERS = ["onclick", "oninput", "onsubmit"];
const SCANNERS_OWN = ["data-scanned", "tabindex"];

/** An element. Children may be nested in arrays, and those that are false, null or empty are left out. */
export function h(tag, properties = {}, ...children) {
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/**
 * Make `parent` hold `children`, keeping the elements that it already has, and so the focus and the scanner's place.
 * An element is reused only for one with the same `data-key`, so a button never changes its meaning under a finger.
 */
export function patch(parent, ...children) {
  const spare = [...parent.childNodes];
  const wanted = present(children).map((child) => {
    const fresh = child instanceof Node ? child : new Text(child);
    const index = spare.findIndex((old) => old.nodeName === fresh.nodeName && old.dataset?.key === fresh.dataset?.key);
    return index < 0 ? fresh : update(spare.splice(index, 1)[0], fresh);
  });
  for (const old of spare) old.remove();
  wanted.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

function present(children) {
  return children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");
}

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !SCANNERS_OWN.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of old instanceof HTMLInputElement ? [...HANDLERS, "checked", "value"] : HANDLERS) {
    if (old[name] !== fresh[name]) old[name] = fresh[name];
  }
  patch(old, [...fresh.childNodes]);
  return old;
}
