import t from 'tap';
import { catches, passes } from '../soak/exposures.js';
import { startRig } from '../soak/rig.js';
import { plantBug } from '../support/planted-bugs.js';

/** The `bugs` that each event brings out, and the faults that it has `found`. The last bug leaves the service blind. */
const WAVES = [
  { bugs: ['deletes-fail-open', 'outage-is-idleness', 'lifetimes-without-profile'] },
  { bugs: ['no-notice-at-jump'], found: ['a late sleep after a jump', 'a late detached-ttl after a jump'] },
  { bugs: ['no-list-after-restore'], found: ['a braked parent whose delete was undone'] },
];

t.setTimeout(800_000);
const rig = await startRig(t);

await t.test('the real build', { timeout: 0 }, async (t) => {
  for (const { bugs, found = [] } of WAVES) await passes(t, rig, [...bugs, ...found]);
});

await t.test('the oracle catches', { timeout: 0 }, async (t) => {
  await rig.switchTo(plantBug(t, ...WAVES.flatMap(({ bugs }) => bugs)));
  for (const { bugs } of WAVES) await catches(t, rig, bugs);
});
