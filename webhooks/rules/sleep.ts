import { refuseInSleep, sleepersOverNew } from '../../src/features/sleep/sleep.js';
import { warnOfDeploy } from '../../src/inspect/deploy-warning.js';
import { snapshotOf } from '../../src/inspect/snapshot.js';
import type { Rule } from './rule.js';

/** With no leader, nothing would wake it. */
export const refuseAsleep: Rule = (admission, { live, key, isLeaderless }) => {
  const cached = sleepersOverNew(admission, key());
  if (cached.length === 0 || isLeaderless()) return {};
  const reads = cached.map(async ({ kind, namespace, name }) => (await live.object(kind, namespace, name)) ?? []);
  return Promise.all(reads).then((sleepers) => refuseInSleep(admission, sleepers.flat(), key()));
};

export const warnDeployer: Rule = (admission, { cache, bulletin }) =>
  warnOfDeploy(admission, () => ({ ...snapshotOf(cache, admission.now), bulletin: bulletin() }));
