// The filter, and the list of nodes. Only the first rows are drawn, so a large fleet costs no more than a small one.
import { h, inUse } from './dom.js';
import { fleet } from './data.js';
import { complianceOf, count, duration, number, sign, states } from './parts.js';
import { facets, go, linkTo, linkToNode, matcher, place } from './place.js';

const pageSize = 50;

// more is how many further rows the user has asked for, under which filter.
let more = { filter: '', rows: 0 };

export function list() {
  const filter = JSON.stringify(['q', ...facets].map(name => place[name] ?? ''));
  if (more.filter !== filter) more = { filter, rows: 0 };
  const matching = fleet.nodes.filter(matcher()).sort((a, b) => rank(a) - rank(b));
  const first = matching.slice(0, pageSize + more.rows);
  const shown = [...new Set([...first, ...rowsInUse()])];
  return h('section', { id: 'nodes' },
    h('h2', { id: 'nodes-heading', tabindex: -1 }, 'Nodes ', h('span', { id: 'matches', class: 'faint' },
      matching.length < fleet.nodes.length ? `${number(matching.length)} of ${number(fleet.nodes.length)}` : number(matching.length))),
    controls(),
    shown.length > 0 ? table(shown) : h('p', { class: 'faint' }, fleet.nodes.length > 0 ? 'No node matches the filter.' : 'Refit has seen no node yet.'),
    matching.length > first.length && h('p', null, h('button', { id: 'more', type: 'button', onclick: showMore }, 'Show more'),
      h('span', { class: 'faint' }, ` ${count(matching.length - first.length, 'further node')}`)));
}

// An overdue node comes before others of its state.
const rank = node => 2 * states.get(node.state).rank + (node.compliance === 'Overdue' ? 0 : 1);

// rowsInUse keeps a row from vanishing under the user when its node changes.
function rowsInUse() {
  return [...document.querySelectorAll('#nodes tbody tr')]
    .filter(row => inUse(row) || row.dataset.node === place.node).map(row => fleet.byName.get(row.dataset.node)).filter(Boolean);
}

function showMore() {
  const rows = document.querySelector('#nodes tbody').rows, before = rows.length;
  more.rows += 2 * pageSize;
  go(place, false);
  rows[before]?.querySelector('a').focus();
}

// holdingListStill keeps the list where it is on the screen while the user is at it, however the sections above it grow or shrink.
export function holdingListStill(change) {
  const section = document.getElementById('nodes'), top = section?.getBoundingClientRect().top;
  const hold = section && scrollY > 0 && (top <= 0 || (inUse(section) && top < innerHeight));
  change();
  const moved = hold ? section.getBoundingClientRect().top - top : 0;
  if (Math.abs(moved) >= 1) scrollBy(0, moved);
}

export const focusFilter = () => document.getElementById('filter')?.focus();

function controls() {
  return h('div', { class: 'controls', role: 'search' },
    h('input', {
      id: 'filter', type: 'search', value: place.q ?? '', autocomplete: 'off', spellcheck: 'false', 'aria-label': 'Filter the nodes', 'aria-keyshortcuts': '/',
      placeholder: 'Filter by name, zone, version, reason…', oninput: event => go({ ...place, q: event.target.value }, false),
    }),
    facets.filter(facet => place[facet]).map(facet =>
      h('a', { key: facet, class: 'chip', 'aria-label': `Remove the filter ${facet}: ${place[facet]}`, ...linkTo({ ...place, [facet]: '' }, focusFilter) }, `${facet}: ${place[facet]} ✕`)));
}

function table(nodes) {
  return h('table', null,
    h('thead', null, h('tr', null, ['Node', 'Phase', 'Version', 'Compliance', 'Message'].map(name => h('th', { scope: 'col' }, name)))),
    h('tbody', null, nodes.map(row)));
}

const below = text => h('div', { class: 'faint small' }, text);

function row(node) {
  const { name, tone } = complianceOf(node.compliance);
  return h('tr', { key: node.name, 'data-node': node.name },
    h('td', null, h('a', linkToNode(node.name), node.name), below(`${node.pool} · ${node.zone}`)),
    h('td', null, sign(node.state), node.phase,
      below([node.reason !== node.phase && node.reason, node.since && `for ${duration(fleet.time - Date.parse(node.since))}`].filter(Boolean).join(' '))),
    h('td', null, node.version, node.target && node.target !== node.version && below(`to ${node.target}`)),
    h('td', { title: node.lacks }, h('span', { class: tone }, name), below([node.severity, due(node)].filter(Boolean).join(', '))),
    h('td', null, node.message));
}

function due(node) {
  const left = Date.parse(node.due) - fleet.time;
  return node.due && (left > 0 ? `due in ${duration(left)}` : `due ${duration(-left)} ago`);
}
