// Builds elements from plain descriptions, and changes only what differs from the last ones. That keeps
// the focus, the scroll position and selected text. A string always becomes a text node, never markup.

// h describes an element. Attributes named on… are listeners, key identifies it among its siblings,
// and grow is its share of a bar.
export const h = (tag, attributes, ...children) => ({ tag, attributes: attributes ?? {}, children });

const drawn = new WeakMap();

// selected is noted as it changes, since asking for it while drawing would make the browser lay the page out each time.
let selected = null;
document.addEventListener('selectionchange', () => {
  selected = getSelection().isCollapsed ? null : getSelection().anchorNode;
});

// inUse reports whether a node holds the focus, or the start of selected text.
export const inUse = node => node.contains(document.activeElement) || node.contains(selected);

// draw makes the children of an element match the descriptions.
export function draw(parent, ...children) {
  const old = new Map();
  for (const node of [...parent.childNodes]) {
    if (drawn.has(node)) old.set(drawn.get(node).key, node);
    else node.remove();
  }
  const wanted = flatten(children, '', []).map(([key, child]) => {
    const node = old.get(key) ?? (child.tag ? document.createElement(child.tag) : new Text());
    old.delete(key);
    if (child.tag) {
      setAttributes(node, drawn.get(node)?.attributes ?? {}, child.attributes);
      draw(node, ...child.children);
    } else {
      setText(node, String(child));
    }
    drawn.set(node, { key, attributes: child.attributes });
    return node;
  });
  for (const node of old.values()) node.remove();

  let next = parent.firstChild;
  for (const node of wanted) {
    // A node that is moved loses its focus and selection, so the others move around it.
    if (node === next || (node.parentNode && inUse(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// flatten drops what is absent. A child without a key goes by its position, absent siblings included.
function flatten(children, path, flat) {
  children.forEach((child, i) => {
    if (Array.isArray(child)) flatten(child, `${path}${i}.`, flat);
    else if (child || child === 0) flat.push([`${path}${child.attributes?.key ?? i} ${child.tag}`, child]);
  });
  return flat;
}

function setAttributes(element, old, attributes) {
  for (const name in { ...old, ...attributes }) {
    const value = attributes[name];
    if (value === old[name] || name === 'key') continue;
    if (name.startsWith('on') || name === 'value') element[name] = value;
    else if (name === 'grow') element.style.flexGrow = value;
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? '' : value);
  }
}

// setText replaces only the part that differs, so that a selection outlives an age that ticks beside it.
function setText(node, text) {
  const old = node.data;
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let start = 0, end = 0;
  while (start < shorter && old[start] === text[start]) start++;
  while (end < shorter - start && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}
