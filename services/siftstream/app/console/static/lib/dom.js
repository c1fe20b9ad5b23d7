// Views describe elements with `h`, and `render` changes only what differs. So focus, selection
// and half-typed input outlive a refresh, and a string can only ever become a text node.

const SVG = "http://www.w3.org/2000/svg";
const drawnFrom = new WeakMap();

/** `h("a.button.quiet", { href, onclick }, ...children)`; the properties are optional. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const props = rest[0]?.constructor === Object ? { ...rest.shift() } : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  return new Description(tag, props, rest);
}

class Description {
  constructor(tag, props, children) {
    Object.assign(this, { tag, props, children });
  }
}

/** Children with a `key` keep their element when they move. */
export function render(parent, children) {
  const wanted = [children].flat(Infinity).filter((child) => child != null && child !== false);
  const spare = Map.groupBy(parent.childNodes, (node) => identity(drawnFrom.get(node)));
  const nodes = wanted.map((child) => spare.get(identity(child))?.shift() ?? create(parent, child));
  for (const node of [...spare.values()].flat()) discard(node);
  let next = parent.firstChild;
  nodes.forEach((node, place) => {
    update(node, wanted[place]);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  });
}

/** The keyboard stays near what has gone, but not on the next row's button. */
function discard(node) {
  if (node.contains(document.activeElement)) {
    node.parentElement.closest("[tabindex]")?.focus({ preventScroll: true });
  }
  node.remove();
}

function identity(child) {
  if (child === undefined) return null;
  if (!(child instanceof Description)) return "text";
  return `${child.tag} ${child.props.key ?? `.${child.props.class?.split(" ")[0]}`}`;
}

function create(parent, child) {
  if (!(child instanceof Description)) return document.createTextNode("");
  const drawing = child.tag === "svg" || parent.namespaceURI === SVG;
  return drawing ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

function update(node, child) {
  const before = drawnFrom.get(node);
  drawnFrom.set(node, child);
  if (!(child instanceof Description)) {
    // A record's field may hold any JSON value.
    const text = typeof child === "object" ? JSON.stringify(child) : String(child);
    if (node.data !== text) node.data = text;
    return;
  }
  for (const name of Object.keys({ ...before?.props, ...child.props })) {
    if (child.props[name] !== before?.props[name]) assign(node, name, child.props[name]);
  }
  render(node, child.children);
}

function assign(node, name, value) {
  if (name === "key") return;
  if (name.startsWith("on") || name === "selected") node[name] = value ?? null;
  // A box follows the address, as after Back, but not while someone types in it.
  else if (name === "value" && node.type === "search") {
    if (node !== document.activeElement) node.value = value;
  }
  // The page's policy forbids style attributes, but not the object model.
  else if (name.startsWith("--")) node.style.setProperty(name, value ?? null);
  else if (value == null || value === false) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : value);
}
