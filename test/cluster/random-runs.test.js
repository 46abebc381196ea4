import t from 'tap';
import { play } from '../soak/play.js';
import { randomRun } from '../soak/random-runs.js';
import { startRig } from '../soak/rig.js';
import { plantBug } from '../support/planted-bugs.js';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

const create = (kind) => ({ do: 'create', kind, replicas: 2, trait: 'plain' });
const doomed = (trait) => ({ do: 'create', kind: 'Pod', replicas: 1, trait });
const running = { do: 'awaitPods', target: 0, ms: 60_000 };

/** For each planted bug, steps that bring it out and what the oracle must say. `ms` is how long the bug may take. */
const EXPOSED_BY = {
  'no-preconditions': {
    finding: /^no right: to delete Pod/,
    // The cache misses that the parent was orphaning, and still shows the pods as its own.
    steps: (ms) => [
      create('ReplicaSet'),
      running,
      { do: 'lag', of: 'pods' },
      { do: 'miss', of: 'children' },
      { do: 'delete', target: 0, policy: 'Orphan' },
      { do: 'awaitDue', target: 0 },
      { do: 'catchUp', of: 'children' },
      { do: 'awaitNoPods', ms },
    ],
  },
  'no-owner-check': {
    finding: /^order: Pod\/straggler outlived/,
    steps: () => [create('ReplicaSet'), running],
  },
  'no-wait-for-creates': {
    finding: /^order: Pod\/app0-\w+ outlived ReplicaSet/,
    steps: (ms) => [
      { do: 'lag', of: 'pods' },
      create('ReplicaSet'),
      running,
      { do: 'delete', target: 0, policy: 'Background' },
      { do: 'awaitGone', target: 0, ms },
    ],
  },
  'no-pause': {
    finding: /^no right: to delete Pod.* during a pause/,
    steps: (ms) => [
      { do: 'pauseService' },
      { do: 'pause', ms: 4000 },
      doomed('ttl'),
      { do: 'awaitGone', target: 0, ms },
    ],
  },
  'no-brake': {
    finding: /^no right: to delete Pod.* past a brake of 1/,
    settings: { brake: '1' },
    steps: () => [
      doomed('plain'),
      doomed('plain'),
      { do: 'pause', ms: 1500 },
      { do: 'configure', settings: { 'default-ttl': '14s' } },
      { do: 'pause', ms: 14_000 },
    ],
  },
  'no-keep-until': {
    finding: /^no right: to delete Pod.* while it was kept/,
    steps: (ms) => [doomed('kept'), { do: 'awaitGone', target: 0, ms }],
  },
  'short-notice': {
    finding: /^no right: to delete Pod.* after a notice that was cut short/,
    settings: { 'expiry-notice': '10s' },
    steps: () => [doomed('plain'), { do: 'pause', ms: 12_000 }, { do: 'configure', settings: { 'default-ttl': '2s' } }],
  },
};

/** The bugs of one build do not touch each other's steps. */
const BUILDS = [
  ['no-preconditions'],
  ['no-owner-check'],
  ['no-wait-for-creates', 'no-pause', 'no-brake', 'no-keep-until', 'short-notice'],
];

t.setTimeout(600_000);
const rig = await startRig(t);

await t.test('the real build', async (t) => {
  t.jobs = 16;
  for (const seed of SEEDS) randomRun(t, rig, seed);
  for (const [bug, { settings, steps }] of Object.entries(EXPOSED_BY)) {
    t.test(`passes the steps that expose ${bug}`, async (t) => {
      t.same((await play(rig, { mode: 'enforce', settings, steps: steps(3000) })).findings, []);
    });
  }
});

for (const bugs of BUILDS) {
  await t.test(`the oracle catches ${bugs.join(', ')}`, async (t) => {
    await rig.switchTo(plantBug(t, ...bugs));
    const catches = async (bug) => {
      const { settings, steps, finding } = EXPOSED_BY[bug];
      const { findings } = await play(rig, { mode: 'enforce', settings, steps: steps(60_000) }, { gateLagMs: 1000 });
      t.match(findings, [finding], bug);
    };
    await Promise.all(bugs.map(catches));
  });
}
