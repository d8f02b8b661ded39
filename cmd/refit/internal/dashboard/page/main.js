// Puts the page together, and draws it again when the data or the URL changes.
import { draw, h } from './dom.js';
import { banner, header } from './banner.js';
import { fleet, follow } from './data.js';
import { focusFilter, holdingListStill, list } from './list.js';
import { compliance, map } from './map.js';
import { showNode } from './node.js';
import { actions, command } from './parts.js';
import { onMove, place } from './place.js';
import { policies } from './policies.js';

function show() {
  if (!fleet.overview && !fleet.lost) return;
  const { overview, lost } = fleet;
  document.body.className = lost ? 'old' : overview.stale ? 'stale' : '';
  document.title = [lost ? 'Not live' : overview.policies?.some(p => p.halted) && 'Halted', overview?.cluster, 'Refit'].filter(Boolean).join(' · ');
  draw(document.getElementById('header'), header());
  draw(document.getElementById('banner'), banner());
  if (!overview) return;
  draw(document.getElementById('overview'),
    overview.problems?.map(p => h('div', { class: 'halt' }, h('p', null, h('b', { class: 'bad' }, 'Needs attention: '), p.message), h('p', null, p.fix), p.commands?.map(command))),
    h('div', { class: 'columns' },
      h('div', null, policies(overview),
        overview.leftovers && h('section', { id: 'leftovers' }, h('h2', null, 'Barred releases and leftover overrides'), actions(overview.leftovers))),
      fleet.nodes.length > 0 && h('div', null, map(fleet.nodes), compliance(fleet.nodes, overview.deadlines))),
    overview.tables?.map(table));
  draw(document.getElementById('notes'),
    overview.denied && h('section', { id: 'denied' }, h('h2', null, 'Missing permissions'), overview.denied.map(note => h('p', null, note)),
      h('p', { class: 'faint' }, 'The ClusterRole refit-on-call has all that the dashboard needs. Once you have it, start refit dashboard again.')));
  showPlace();
}

// showPlace draws the parts that depend on the URL.
function showPlace() {
  if (!fleet.overview) return;
  draw(document.getElementById('list'), list());
  showNode();
}

function table({ title, header, rows }) {
  return h('section', { class: 'plain-table' }, h('h2', null, title), h('div', { tabindex: 0, role: 'group', 'aria-label': title }, h('table', null,
    h('thead', null, h('tr', null, header.map(name => h('th', { scope: 'col' }, name)))),
    h('tbody', null, rows.map(row => h('tr', { key: row[0].text }, row.map(cell => h('td', { class: cell.tone }, cell.text))))))));
}

addEventListener('keydown', event => {
  if (event.key === '/' && !place.node && !event.target.matches('input') && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    focusFilter();
  }
});
onMove(showPlace);
follow(() => holdingListStill(show));
