// The two halves of the proof that the oracle sees a bug: its steps fail with it, and pass without.
import { EXPOSED_BY } from './exposing-steps.js';
import { FOUND_BY } from './found-faults.js';
import { play } from './play.js';
import { startWave } from './waves.js';

/** Side by side, and as one wave if they meet an event. Gives the findings for each bug. */
async function playAll(rig, bugs, ms, options) {
  const scenarios = bugs
    .map((bug) => EXPOSED_BY[bug] ?? FOUND_BY[bug])
    .map(({ steps, ...namespace }) => ({ mode: 'enforce', ...namespace, steps: steps(ms) }));
  const wave = scenarios[0].steps.some((step) => step.do === 'meet') ? startWave(rig, bugs.length) : undefined;
  const played = await Promise.all(scenarios.map((scenario) => play(rig, scenario, { ...options, wave })));
  await wave?.over;
  return played.map(({ findings }, at) => [bugs[at], findings]);
}

export async function passes(t, rig, bugs) {
  for (const [bug, findings] of await playAll(rig, bugs, 3000))
    t.same(findings, [], `passes the steps that expose ${bug}`);
}

/** The steps wait for the bug, so nothing has to wait for what a broken build may never do. */
export async function catches(t, rig, bugs) {
  for (const [bug, findings] of await playAll(rig, bugs, 60_000, { gateLagMs: 1000, stuckAfterMs: 0 })) {
    const { finding } = EXPOSED_BY[bug];
    t.ok(
      findings.some((each) => finding.test(each)),
      bug,
      { findings },
    );
  }
}
