import { randomInt } from 'node:crypto';
import t from 'tap';
import { plantBug } from '../support/planted-bugs.js';
import { randomRun } from './random-runs.js';
import { startRig } from './rig.js';
import { CYCLE, eventOf } from './scenarios.js';
import { Tally } from './tally.js';
import { startWave } from './waves.js';

function numberIn(variable, fallback, least = 1) {
  const typed = process.env[variable]?.trim();
  if (!typed) return fallback;
  if (/^\d{1,9}$/.test(typed) && Number(typed) >= least) return Number(typed);
  console.error(`${variable} is ${JSON.stringify(typed)}; give a whole number of ${least} or more`);
  process.exit(2);
}

const runs = numberIn('TETHER_SOAK_RUNS', 1000);
const firstSeed = numberIn('TETHER_SOAK_SEED', randomInt(1e5) * CYCLE, 0);
const sideBySide = numberIn('TETHER_SOAK_JOBS', 40);
const shrinkAttempts = numberIn('TETHER_SOAK_SHRINK', undefined, 0);
const bug = process.env.TETHER_SOAK_BUG?.trim();

/** The seeds that share a cluster: a wave, or all that come between two waves. */
function groups() {
  const all = [];
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    const event = eventOf(seed);
    if (all.length === 0 || all.at(-1).event !== event) all.push({ event, seeds: [] });
    all.at(-1).seeds.push(seed);
  }
  return all;
}

t.setTimeout(0);
t.plan(groups().length + (runs >= CYCLE ? 1 : 0));
t.comment(`${runs} runs from seed ${firstSeed}`);
const main = bug ? plantBug(t, bug) : undefined;
const tally = new Tally();
let [faulted, kills] = [0, 0];

for (const { event, seeds } of groups()) {
  await t.test(`seeds ${seeds[0]} to ${seeds.at(-1)}, with ${event ?? 'kills'}`, { timeout: 0 }, async (t) => {
    const rig = await startRig(t, { main });
    const wave = event && startWave(rig, seeds.length);
    t.jobs = wave ? seeds.length : sideBySide;
    const onPlayed = (played) => tally.add(played);
    await Promise.all(seeds.map((seed) => randomRun(t, rig, seed, { wave, shrinkAttempts, onPlayed })));
    await Promise.all([rig.recovered(), wave?.over]);
    faulted += rig.replicas.flatMap(({ proxy }) => proxy.requests).filter((request) => request.faulted).length;
    kills += rig.kills;
    t.same(
      rig.replicas.map(({ service }) => service.stderr),
      ['', ''],
      'neither replica crashed',
    );
  });
}

t.comment(`${faulted} requests met a fault, and ${kills} replicas were killed`);
for (const line of tally.lines()) t.comment(line);
if (runs >= CYCLE) t.same(tally.unjudged(), [], 'every subject was judged');
