import fc from 'fast-check';
import { play } from './play.js';
import { PREFIX } from './record.js';
import { eventOf, scenariosWith } from './scenarios.js';
import { startWave } from './waves.js';

const SHRINK_ATTEMPTS = 25;
/** Each of these takes a wave of its own. */
const SHRINK_ATTEMPTS_ALONE = 3;

/** By wave: the last of the attempts that wait for the rig to be theirs alone. */
const turns = new WeakMap();

function playAlone(rig, scenario, after) {
  const turn = (turns.get(after) ?? after.over).then(async () => {
    const wave = startWave(rig, 1);
    return play(rig, scenario, { wave }).finally(() => wave.over);
  });
  turns.set(
    after,
    turn.catch(() => undefined),
  );
  return turn;
}

/** Plays the scenario of one seed as a subtest, in a `wave` if it has an event. A failure is shrunk, and told with all that led to it. */
export function randomRun(
  parent,
  rig,
  seed,
  { wave, shrinkAttempts = wave ? SHRINK_ATTEMPTS_ALONE : SHRINK_ATTEMPTS, onPlayed } = {},
) {
  return parent.test(`seed ${seed}`, { timeout: 0 }, async (t) => {
    let attempts = 0;
    let smallest;
    const holds = fc.asyncProperty(scenariosWith(eventOf(seed)), async (scenario) => {
      if (attempts++ > shrinkAttempts) return true;
      const played = await (wave && attempts > 1 ? playAlone(rig, scenario, wave) : play(rig, scenario, { wave }));
      const { findings, record } = played;
      if (attempts === 1) onPlayed?.(played);
      if (findings.length === 0) return true;
      if (!smallest) console.error(`# seed ${seed} fails, and is being shrunk: ${findings.join('; ')}`);
      smallest = { findings, scenario, record };
      return false;
    });
    const { failed, errorInstance } = await fc.check(holds, { seed, numRuns: 1, unbiased: true });
    if (failed && !smallest) throw errorInstance;
    t.same(smallest?.findings ?? [], [], 'the oracle finds nothing', smallest && explain(rig, seed, smallest));
  });
}

function explain(rig, seed, { scenario, record }) {
  const time = (milliseconds) => new Date(milliseconds).toISOString().slice(11, -1);
  const { backup, restore, outage, jump } = record.met;
  const lost = [...(record.lost?.values() ?? [])].map((life) => ({
    ...life,
    states: life.states.filter(({ seenAt }) => seenAt > backup.from),
  }));
  const states = [...record.lives.values(), ...lost].flatMap(({ kind, name, states, goneAt }) =>
    states.map(({ version, seenAt, terminating, phase, finalizers, owners, labels, annotations }) => {
      const facts = [version === goneAt ? 'gone' : terminating && 'terminating', phase, owners.length > 0 && 'owned'];
      const ours = Object.entries(annotations).flatMap(([key, text]) =>
        key.startsWith(PREFIX) ? `${key.slice(PREFIX.length)}=${text}` : [],
      );
      const said = [...facts, ...finalizers, ...ours, kind === 'Namespace' && JSON.stringify(labels)].filter(Boolean);
      return `${time(seenAt)} ${version} ${kind}/${name} ${said.join(' ')}`;
    }),
  );
  const requests = rig.replicas.flatMap(({ proxy }, replica) =>
    proxy.requests
      .filter(({ namespace, name, resource }) => (namespace ?? name) === record.name && resource !== 'events')
      .map(({ at, method, path, status, faulted }) => {
        return `${time(performance.timeOrigin + at)} replica ${replica}: ${method} ${path} ${status}${faulted ? ' (fault)' : ''}`;
      }),
  );
  const { pauses, approvals, lags, sessions, absences } = record;
  const refusals = record.requests.flatMap(({ from, refusal }) => (refusal ? { from, object: refusal } : []));
  const met = { backup, restore, outage, jump: jump && { from: jump.at, object: `${jump.ms} ms` } };
  const spans = Object.entries({ pauses, approvals, lags, sessions, absences, refusals, ...met }).flatMap(
    ([what, entries = []]) =>
      [entries]
        .flat()
        .map(
          ({ openedAt, closedAt, from = openedAt, to = closedAt, object }) =>
            `${time(from)} ${what}: ${object ?? `until ${to && time(to)}`}`,
        ),
  );
  return {
    again: `TETHER_SOAK_SEED=${seed} TETHER_SOAK_RUNS=1 npm run test:soak`,
    ...scenario,
    steps: scenario.steps.map((step) => JSON.stringify(step)).join('\n'),
    timeline: [...states, ...requests, ...spans].sort().join('\n'),
  };
}
