// The rollouts: one card for each policy.
import { h } from './dom.js';
import { actions, bar, command, fields, fraction, sign, titled } from './parts.js';
import { linkToList } from './place.js';

// With more policies than this, only those that need a person start unfolded.
const maxUnfolded = 3;

export function policies({ policies = [] }) {
  return h('section', { id: 'rollouts' }, h('h2', null, 'Rollouts'),
    policies.length === 0 && h('div', { class: 'card' },
      h('p', null, 'The cluster has no UpdatePolicy, so Refit starts no update. To see how to write one:'), command('kubectl explain updatepolicy.spec')),
    policies.toSorted((a, b) => needsAPerson(b) - needsAPerson(a)).map(policy => card(policy, policies.length <= maxUnfolded || needsAPerson(policy))));
}

const needsAPerson = policy => Boolean(policy.halted || policy.actions || policy.evidence);

function card(policy, open) {
  const finish = policy.fields?.find(field => field.label === 'Finish');
  return h('details', { key: policy.name, class: `card policy${policy.halted ? ' halted' : ''}`, open },
    h('summary', null,
      h('span', { class: 'line' }, h('b', { class: 'name' }, policy.name), h('span', { class: 'fraction' }, fraction(policy.progress))),
      bar(policy.progress),
      h('span', null, h('b', { class: policy.state.tone }, policy.state.text), policy.message && `: ${policy.message}`),
      finish && h('span', { class: 'finish faint small' }, `Finish: ${finish.text}`)),
    titled('What you can do', policy.actions, actions),
    titled('Evidence', policy.evidence, list => list.map(suspect)),
    fields(policy.fields),
    titled('Overrides in force', policy.overrides, actions),
    titled('Remaining nodes', policy.groups, list => h('ul', { class: 'groups' }, list.map(g => group(g, policy)))),
    policy.steering && h('details', { class: 'steering' }, h('summary', null, 'Steer this rollout'), actions(policy.steering)));
}

const suspect = s => h('div', { class: 'suspect' }, h('b', { class: s.title.tone }, s.title.text), fields(s.fields));

function group({ state, reason, title, extent, message }, policy) {
  return h('li', { key: title }, sign(state),
    h('div', null, h('a', linkToList({ policy: policy.name, state, reason }), title), h('span', { class: 'faint' }, ` ${extent}`), h('div', { class: 'faint' }, message)));
}
