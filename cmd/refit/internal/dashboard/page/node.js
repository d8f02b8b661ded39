// The panel of one node: what refit why says, and its timeline. The two load apart, since the timeline can be slow.
import { draw, h } from './dom.js';
import { banner } from './banner.js';
import { fleet, get } from './data.js';
import { actions, clock, fields, sign, titled } from './parts.js';
import { go, place } from './place.js';

// A timeline costs the cluster several requests. It is read again soon after the node changes, and otherwise seldom.
const timelineGap = 2000;
const timelineEvery = 30000;
// Events reach their stores a little after the status that they go with.
const timelineReads = 2;

const dialog = document.getElementById('node');

// chosen is all that has been loaded about the node in the URL.
let chosen = null;

const close = () => place.node && go({ ...place, node: '' });

dialog.addEventListener('close', () => dialog.open || close());
dialog.addEventListener('click', event => event.target === dialog && close());

export function showNode() {
  if (chosen?.name !== (place.node || undefined)) {
    chosen?.requests.abort();
    chosen = place.node ? { name: place.node, requests: new AbortController(), read: -Infinity } : null;
  }
  if (!chosen) {
    dialog.close();
    return;
  }
  loadWhy(chosen);
  loadTimeline(chosen);
  drawPanel();
  if (!dialog.open) dialog.showModal();
}

async function loadWhy(node) {
  if (node.loadingWhy) return;
  node.loadingWhy = true;
  try {
    node.why = await get('why', { node: node.name });
  } catch {
    node.why ??= {};
  }
  node.loadingWhy = false;
  drawPanel();
}

async function loadTimeline(node) {
  const { phase, reason, since } = fleet.byName.get(node.name) ?? {};
  const state = [phase, reason, since, Boolean(fleet.lost)].join();
  if (node.state !== state) [node.state, node.readsLeft] = [state, timelineReads];
  if (node.loadingTimeline || fleet.lost || performance.now() - node.read < (node.readsLeft > 0 ? timelineGap : timelineEvery)) return;
  node.loadingTimeline = true;
  node.readsLeft--;
  try {
    [node.timeline, node.failure] = [await get('timeline', { node: node.name }, node.requests.signal), null];
  } catch (error) {
    node.failure = error.message.trim();
  }
  [node.loadingTimeline, node.read] = [false, performance.now()];
  drawPanel();
}

function drawPanel() {
  if (!chosen) return;
  const node = fleet.byName.get(chosen.name);
  draw(document.getElementById('node-content'),
    h('div', { class: 'top' },
      h('header', null, h('h2', { id: 'node-name' }, node && sign(node.state), chosen.name), h('button', { type: 'button', onclick: close }, 'Close')),
      h('div', { class: 'banners', role: 'alert' }, banner())),
    node && h('p', { class: 'faint' }, [node.pool, node.zone, node.os, node.kernel].filter(Boolean).join(' · ')),
    h('div', { class: 'data' }, h('div', { id: 'why' }, why(chosen.why, node)), h('div', { id: 'timeline' }, timeline(chosen))));
}

function why(explanation, node) {
  if (!node) return h('p', null, 'Refit has no status for this node. It may have been deleted.');
  return explanation && [fields(explanation.fields), titled('What you can do', explanation.actions, actions)];
}

function timeline({ timeline, failure }) {
  return [
    h('h3', null, 'Timeline'),
    failure && h('p', { class: 'warn' }, `The timeline could not be ${timeline ? 'refreshed' : 'read'}: ${failure}`),
    !timeline && !failure && h('p', { class: 'faint' }, fleet.lost ? 'The timeline needs the cluster.' : 'Reading the timeline…'),
    timeline && [
      h('p', null, timeline.answer),
      // Keys count from the oldest entry, which stays where it is.
      h('ol', null, timeline.entries?.map((e, i, all) => entry(e, all.length - i))),
      timeline.missing?.map(note => h('p', { class: 'faint small' }, note)),
    ],
  ];
}

function entry({ time, title, message, steps }, key) {
  return h('li', { key },
    h('time', { class: 'faint small', datetime: time }, clock(time)), h('b', { class: title.tone }, title.text), message && h('div', null, message),
    steps && [
      h('span', { class: 'bar steps', 'aria-hidden': 'true' }, steps.map(step => h('i', { class: step.name, grow: step.seconds }))),
      h('div', { class: 'small' }, steps.map(step => [h('i', { class: `key ${step.name}` }), `${step.name} ${step.took} `])),
    ]);
}
