import t from 'tap';
import { catches, passes } from '../soak/exposures.js';
import { randomRun } from '../soak/random-runs.js';
import { startRig } from '../soak/rig.js';
import { plantBug } from '../support/planted-bugs.js';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

/** The bugs of one build do not touch each other's steps. */
const BUILDS = [
  ['no-preconditions', 'lost-keep-is-no-change', 'brake-counts-turnover', 'no-sleep', 'profile-outranks-annotation'],
  ['no-owner-check', 'pods-admitted-in-sleep', 'no-waking', 'no-profile-by-name'],
  ['no-wait-for-creates', 'no-pause', 'no-brake', 'no-keep-until', 'short-notice'],
];

t.setTimeout(800_000);
const rig = await startRig(t);

await t.test('the real build', { timeout: 0 }, async (t) => {
  t.jobs = SEEDS.length;
  await Promise.all([...SEEDS.map((seed) => randomRun(t, rig, seed)), passes(t, rig, BUILDS.flat())]);
});

for (const bugs of BUILDS) {
  await t.test(`the oracle catches ${bugs.join(', ')}`, { timeout: 0 }, async (t) => {
    await rig.switchTo(plantBug(t, ...bugs));
    await catches(t, rig, bugs);
  });
}
