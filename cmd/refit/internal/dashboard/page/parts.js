// Small pieces that several sections use. Each state has a sign and a name, so none relies on its colour.
import { h } from './dom.js';

// states are in the order of a progress bar. The list of nodes goes by rank.
export const states = new Map([
  ['done', { name: 'up to date', sign: '✓', style: 'done', rank: 5 }],
  ['in flight', { name: 'in flight', sign: '»', style: 'flying', rank: 1 }],
  ['failed', { name: 'failed', sign: '✕', style: 'failed', rank: 0 }],
  ['blocked', { name: 'blocked', sign: '!', style: 'blocked', rank: 2 }],
  ['unknown', { name: 'unknown', sign: '?', style: 'unknown', rank: 3 }],
  ['waiting', { name: 'waiting', sign: '·', style: 'waiting', rank: 4 }],
  ['unmanaged', { name: 'unmanaged', sign: '–', style: 'unmanaged', rank: 6 }],
]);

export const complianceStates = new Map([
  ['Overdue', { name: 'Overdue', tone: 'bad' }],
  ['Unknown', { name: 'Unknown', tone: 'warn' }],
  ['InstalledNotRunning', { name: 'Needs a reboot' }],
  ['Pending', { name: 'Pending' }],
  ['Compliant', { name: 'Compliant' }],
]);

export const complianceOf = state => complianceStates.get(state) ?? { name: state };

export const sign = state => h('i', { class: `sign ${states.get(state).style}`, 'aria-hidden': 'true' }, states.get(state).sign);

const numbers = new Intl.NumberFormat('en');

export const number = n => numbers.format(n);

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

// tally counts nodes by state, as the server does for a policy.
export function tally(nodes) {
  const groups = Map.groupBy(nodes, node => node.state);
  return [...states.keys()].filter(state => groups.has(state)).map(state => ({ state, nodes: groups.get(state).length }));
}

export const inWords = counts => counts.filter(c => c.nodes).map(c => `${number(c.nodes)} ${states.get(c.state).name}`).join(', ');

export function fraction(counts) {
  const sum = list => number(list.reduce((total, c) => total + c.nodes, 0));
  return `${sum(counts.filter(c => c.state === 'done'))}/${sum(counts)}`;
}

export function bar(counts) {
  return h('span', { class: 'bar', role: 'img', 'aria-label': inWords(counts) || 'no nodes' }, counts.filter(c => c.nodes).map(({ state, nodes }) =>
    h('i', { key: state, class: states.get(state).style, grow: nodes, title: inWords([{ state, nodes }]) }, states.get(state).sign)));
}

export function duration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'm']].find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return Math.floor(seconds / size) + unit;
}

// Swedish writes dates as ISO 8601 does.
const times = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'long' });

export const clock = time => times.format(new Date(time));

export function fields(list = []) {
  // A label may repeat, or be empty.
  const nth = i => list.slice(0, i).filter(field => field.label === list[i].label).length;
  return h('dl', { class: 'fields' }, list.map(({ label, text, tone }, i) =>
    h('div', { key: label + nth(i) }, h('dt', { class: tone }, label), h('dd', null, text))));
}

export function command(text) {
  async function copy({ currentTarget: button }) {
    try {
      await navigator.clipboard.writeText(text);
      announce(button, 'Copied');
    } catch {
      getSelection().selectAllChildren(button.previousSibling);
      announce(button, 'Selected');
    }
  }
  return h('div', { class: 'command' }, h('code', null, text), h('button', { type: 'button', 'aria-label': `Copy ${text}`, onclick: copy }, 'Copy'));
}

function announce(button, outcome) {
  const announcer = (button.closest('dialog') ?? document).querySelector('.announcer');
  announcer.textContent = button.dataset.outcome = outcome;
  setTimeout(() => {
    announcer.textContent = '';
    delete button.dataset.outcome;
  }, 1500);
}

export function actions(list) {
  return h('ul', { class: 'actions' }, list.map(action => h('li', null, action.text + (action.command ? ':' : '.'), action.command && command(action.command))));
}

export const titled = (title, list, show) => list?.length > 0 && [h('h3', null, title), show(list)];
