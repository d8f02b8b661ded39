// Says whether the data is current, and if not, why.
import { h } from './dom.js';
import { fleet } from './data.js';
import { clock, command } from './parts.js';

export function header() {
  const [name, sign, tone] = fleet.lost ? ['Not live', '✕', 'bad'] : fleet.overview.stale ? ['May be out of date', '!', 'warn'] : ['Live', '●', 'good'];
  return [
    h('h1', null, 'Refit'),
    h('span', { class: 'cluster' }, fleet.overview?.cluster),
    h('span', { id: 'liveness', class: tone }, h('span', { 'aria-hidden': 'true' }, sign, ' '), name),
  ];
}

// banner has no age in it, since a screen reader would read it out at each tick.
export function banner() {
  if (fleet.lost) {
    return h('div', { key: 'lost', class: 'halt' },
      h('p', null, h('b', { class: 'bad' }, fleet.lost.what, '.'), fleet.time > 0 && ` What you see is old: it is from ${clock(fleet.time)}.`),
      h('p', null, fleet.lost.why, '. The page keeps trying, and recovers by itself.'));
  }
  const { stale, doctor } = fleet.overview;
  return stale && h('div', { key: 'stale', class: 'halt caution' },
    h('p', null, h('b', { class: 'warn' }, 'This may be out of date'), ', since ', stale.join('; '), '.'),
    doctor && command(doctor));
}
