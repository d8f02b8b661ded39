// The filter and the chosen node. They live in the URL's fragment, so that a reload or a link keeps them.

// facets are the fields of a node that the filter can ask for exactly.
export const facets = ['state', 'compliance', 'zone', 'pool', 'policy', 'reason'];

const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export let place = read();

let moved;

export function onMove(listener) {
  moved = listener;
  addEventListener('hashchange', () => {
    place = read();
    moved();
  });
}

const fragment = to => `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value))}`;

// go is told not to remember a step for the Back button while the user types.
export function go(to, remember = true) {
  place = to;
  moved();
  history[remember ? 'pushState' : 'replaceState'](null, '', fragment(to));
}

// linkTo returns the attributes of a link within the page.
export const linkTo = (to, after) => link(to, () => {
  go(to);
  after();
});

// linkToNode keeps whatever the filter is when it is followed.
export const linkToNode = node => link({ node }, () => go({ ...place, node }));

function link(to, follow) {
  return {
    href: fragment(to),
    onclick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      follow();
    },
  };
}

// linkToList replaces the filter, and takes the user to the list of nodes.
export function linkToList(filter) {
  return linkTo(filter, () => {
    const heading = document.getElementById('nodes-heading');
    heading.focus({ preventScroll: true });
    heading.scrollIntoView();
  });
}

export function matcher() {
  const words = (place.q ?? '').toLowerCase().split(/\s+/);
  const asked = facets.filter(facet => place[facet]);
  return node => asked.every(facet => node[facet] === place[facet]) && words.every(word => node.words.includes(word));
}
