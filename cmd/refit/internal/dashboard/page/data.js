// Holds what the page knows of the cluster, and keeps it current.
import { complianceOf } from './parts.js';

const pollEvery = 500;
const answerWithin = 5000;

export const fleet = {
  overview: null,
  // nodes is in the order of names. It is replaced whenever a node changes.
  nodes: [],
  byName: new Map(),
  // time is what the data describes, in milliseconds. lost says why it stands still.
  time: 0,
  lost: null,
};

export async function get(path, query, signal = AbortSignal.timeout(answerWithin)) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// follow asks for what has changed, for as long as the page is open. It calls changed after each attempt.
export function follow(changed) {
  let position = {}, timer, asking = false;
  async function poll() {
    if (asking) return;
    asking = true;
    clearTimeout(timer);
    try {
      const update = await get('fleet', position);
      apply(update);
      position = { run: update.run, revision: update.revision };
    } catch {
      fleet.lost = { what: 'Lost refit dashboard', why: 'The command has ended or does not answer. Start it again on the same address' };
    }
    asking = false;
    timer = setTimeout(poll, pollEvery);
    changed();
  }
  // Browsers slow down the timers of a hidden page.
  document.addEventListener('visibilitychange', poll);
  poll();
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

export const sorted = names => [...names].sort(byName);

function apply({ time, lost, overview, whole, nodes = [], deleted = [] }) {
  fleet.time = Date.parse(time);
  fleet.lost = lost ? { what: 'Lost the cluster', why: lost[0].toUpperCase() + lost.slice(1) } : null;
  fleet.overview = overview ?? fleet.overview;
  if (!whole && nodes.length + deleted.length === 0) return;
  if (whole) fleet.byName.clear();
  const joined = nodes.some(node => !fleet.byName.has(node.name));
  for (const name of deleted) fleet.byName.delete(name);
  for (const node of nodes) fleet.byName.set(node.name, { ...node, words: wordsOf(node) });
  if (joined) fleet.byName = new Map([...fleet.byName].sort(([a], [b]) => byName(a, b)));
  fleet.nodes = [...fleet.byName.values()];
}

// wordsOf is the text that the filter searches.
function wordsOf({ since, due, ...text }) {
  return [...Object.values(text), complianceOf(text.compliance).name].join(' ').toLowerCase();
}
