import { changesIn } from './changes.js';
import { all, namespaceOf, settingOn } from './record.js';
import { asleepSince } from './sleep.js';

const anyState = (record, holds) =>
  all(record).some(({ states }) => states.some((state, at) => holds(state, states[at - 1])));
const lengthOf = (lives, time) =>
  [...lives.values()].flatMap(({ states }) => states.filter(({ seenAt }) => seenAt < time)).length;

/** Whether a run has really met the subject, and not only had a step for it. */
const EXERCISED = {
  terms: (record) => changesIn(record).some(({ life, version }) => version > life.states[0].version),
  notices: (record) => anyState(record, (state) => settingOn(state, 'expires')),
  brake: ({ approvals }) => approvals.length > 0,
  sleep: (record) => anyState(record, asleepSince),
  waking: (record) => anyState(record, (state, earlier) => earlier && asleepSince(earlier) && !asleepSince(state)),
  profiles: (record) => namespaceOf(record).states.some(({ profile }) => profile),
  outage: ({ requests }) => requests.some(({ found }) => found),
  restore: ({ lost, met }) => lost !== undefined && lengthOf(lost, Infinity) > lengthOf(lost, met.backup.to),
  jump: (record) => anyState(record, (state) => settingOn(state, 'terms') && state.seenAt > record.met.jump?.at),
};

/** How often the runs have exercised each subject, and what the oracle could judge of it. */
export class Tally {
  #exercised = new Map();
  /** By subject, and then by check. */
  #judged = new Map(['writes', ...Object.keys(EXERCISED)].map((subject) => [subject, new Map()]));

  add({ record, judged }) {
    const count = (counts, key) => counts?.set(key, (counts.get(key) ?? 0) + 1);
    for (const [subject, wasExercised] of Object.entries(EXERCISED))
      if (wasExercised(record)) count(this.#exercised, subject);
    for (const { subject, check } of judged) count(this.#judged.get(subject), check);
  }

  unjudged() {
    return [...this.#judged].filter(([, checks]) => checks.size === 0).map(([subject]) => subject);
  }

  lines() {
    return [...this.#judged].map(([subject, checks]) => {
      const runs = subject in EXERCISED ? `exercised in ${this.#exercised.get(subject) ?? 0} runs; ` : '';
      const judged = [...checks].sort(([, a], [, b]) => b - a).map(([check, amount]) => `${amount} ${check}`);
      return `${subject}: ${runs}judged ${judged.join(', ') || 'NOTHING'}`;
    });
  }
}
