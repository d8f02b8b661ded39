// The fleet by pool and zone, and its compliance. Everything here is a link to the list of nodes.
import { h } from './dom.js';
import { sorted } from './data.js';
import { bar, complianceOf, complianceStates, count, fields, fraction, number, sign, states, tally } from './parts.js';
import { linkToList, linkToNode } from './place.js';

// Above these, a tile has a bar in place of a square for each node, and pools are not split by zone.
const maxSquares = 300;
const maxTiles = 24;

const by = (nodes, field) => {
  const groups = Map.groupBy(nodes, node => node[field]);
  return sorted(groups.keys()).map(name => [name, groups.get(name)]);
};

export function map(nodes) {
  const squares = nodes.length <= maxSquares;
  const tiles = (nodes, field, filter) => h('div', { class: 'tiles' }, by(nodes, field).map(([name, members]) => tile(name, members, { ...filter, [field]: name }, squares)));
  const pools = by(nodes, 'pool');
  const split = pools.reduce((sum, [, members]) => sum + new Set(members.map(node => node.zone)).size, 0) <= maxTiles;
  return h('section', { id: 'fleet' }, h('h2', null, 'Fleet ', h('a', { class: 'faint', ...linkToList({}) }, count(nodes.length, 'node'))),
    h('p', { class: 'legend' }, tally(nodes).map(({ state, nodes }) =>
      h('a', { key: state, ...linkToList({ state }) }, sign(state), `${number(nodes)} ${states.get(state).name}`))),
    split && pools.map(([pool, members]) =>
      h('div', { key: pool }, h('h3', null, h('span', { class: 'faint' }, 'Pool '), h('a', linkToList({ pool }), pool)), tiles(members, 'zone', { pool }))),
    !split && h('div', { class: 'many' }, h('h3', null, 'By pool'), tiles(nodes, 'pool'), h('h3', null, 'By zone'), tiles(nodes, 'zone')));
}

function tile(name, nodes, filter, squares) {
  const counts = tally(nodes);
  return h('div', { key: name, class: 'tile' },
    h('div', { class: 'line' }, h('a', { ...linkToList(filter), title: name }, name), h('span', { class: 'fraction' }, fraction(counts))),
    squares ? h('div', { class: 'squares' }, nodes.map(square)) : bar(counts));
}

// The Tab key passes over the squares, since the list has the same links.
function square(node) {
  const label = `${node.name}: ${node.phase}`;
  return h('a', { key: node.name, ...linkToNode(node.name), tabindex: -1, title: label, 'aria-label': label }, sign(node.state));
}

export function compliance(nodes, deadlines) {
  const groups = Map.groupBy(nodes, node => node.compliance);
  // A later release of Refit may have further states.
  const all = [...new Set([...complianceStates.keys(), ...groups.keys()])];
  return h('section', { id: 'compliance' }, h('h2', null, 'Compliance'), h('dl', { class: 'counts' }, all.map(state => {
    const { name, tone } = complianceOf(state), n = groups.get(state)?.length ?? 0;
    return h('div', null, h('dt', null, name),
      h('dd', null, n === 0 ? h('span', { class: 'faint' }, 0) : h('a', { ...linkToList({ compliance: state }), class: tone, 'aria-label': `${name}: ${count(n, 'node')}` }, number(n))));
  })), deadlines && fields(deadlines));
}
