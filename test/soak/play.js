import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '#dist/src/kube/api/api-error.js';
import { apiVersionOf } from '#dist/src/model/kinds.js';
import { pod } from '../support/index.js';
import { ours } from '../support/policy-cases.js';
import { faultSteps } from './fault-steps.js';
import { outstanding, violations } from './oracle.js';
import { enforces, isParent, last, namespaceOf, newRecord, settingOn } from './record.js';
import { RESOURCES } from './rig.js';
import { userSteps } from './user-steps.js';
import { writesIn } from './writes.js';

/** Room for two silent requests, a failover, and a teardown that waits out a silent controller, one after the other. */
const STUCK_AFTER_MS = 120_000;
/** A new leader begins some waits anew, so for a run that has waited this long the other runs' kills must end too. */
const CALM_AFTER_MS = 15_000;
/** Under a brake, whatever has been owed for this long is approved. */
const APPROVE_AFTER_MS = 8000;
const GATE_LAG_MS = 8000;

/** Plays a scenario in a namespace of its own. Gives the oracle's `findings`, and the `record` that they rest on. */
export async function play(rig, { mode, settings = {}, steps }, { gateLagMs = GATE_LAG_MS } = {}) {
  const { cluster, history } = rig;
  const namespace = await cluster.namespace({ mode, annotations: ours(settings) });
  const { name } = namespace;
  const record = newRecord(name, history.livesIn(name));
  const user = userSteps(cluster, namespace, record);
  const fault = faultSteps(rig, record);
  const lives = (chosen) => [...record.lives.values()].filter((life) => chosen(life, life.states.at(-1)));
  const tops = () =>
    lives(({ kind, goneAt }, last) => kind !== 'Namespace' && !goneAt && !last.terminating && last.owners.length === 0);

  /** Gives what is still owed when patience ends. */
  async function settle() {
    const startedAt = performance.now();
    let approvedAt = startedAt;
    await history.catchUp(name);
    for (;;) {
      if (performance.now() > startedAt + CALM_AFTER_MS) rig.keepCalm();
      await user.finishBackups().catch(unlessRefused);
      await user.unpin().catch(unlessRefused);
      const owed = outstanding(record);
      const mayBeBraked = settingOn(last(namespaceOf(record)), 'brake') && owed.some((debt) => debt.endsWith('ttl'));
      if (mayBeBraked && performance.now() > approvedAt + APPROVE_AFTER_MS) {
        await user.approve();
        approvedAt = performance.now();
      }
      if (owed.length === 0 || performance.now() > startedAt + STUCK_AFTER_MS) return owed;
      await sleep(300);
    }
  }

  for (const step of steps) await Promise.resolve({ ...user, ...fault }[step.do](step)).catch(unlessRefused);
  fault.mendWatches();
  user.detach();
  await user.resumeService();
  await user.removeNode();
  let stuck = await settle();
  if (stuck.length === 0) {
    // What is left is deleted too, into whatever faults have not been used up: every run ends in a teardown.
    const left = tops().map((life) => namespace.remove(life.kind, life.name, { propagationPolicy: 'Background' }));
    await Promise.all(left.map((removal) => removal.catch(unlessRefused)));
    stuck = await settle();
  }
  fault.mendAll();

  await user.removeShellsNode();

  const own = last(namespaceOf(record));
  const [parent] = lives((life) => isParent(life) && life.goneAt);
  if (parent && enforces(own) && !own.terminating) await straggle(rig, namespace, parent, gateLagMs);

  const requests = rig.replicas.flatMap(({ proxy }) =>
    proxy.requests.filter((request) => (request.namespace ?? request.name) === name),
  );
  record.writes = writesIn(requests);
  await history.catchUp(name);
  return { record, findings: [...violations(record), ...stuck] };
}

/**
 * Someone who does not know that the parent is gone posts a pod for it. Admission fails open and its cache may lag,
 * so the pod is really made only if dry runs pass for longer than that explains.
 */
async function straggle(rig, namespace, { kind, name, uid }, gateLagMs) {
  const ownerReferences = [{ apiVersion: apiVersionOf(RESOURCES[kind]), kind, name, uid }];
  const straggler = pod('straggler', { ownerReferences });
  const passes = () => namespace.create(straggler, { dryRun: 'All' }).catch(unlessRefused);
  if (!(await passes())) return;
  await rig.recovered();
  for (const until = performance.now() + gateLagMs; performance.now() < until; await sleep(200)) {
    if (!(await passes())) return;
  }
  await namespace.create(straggler).catch(unlessRefused);
}

function unlessRefused(error) {
  if (!(error instanceof ApiError)) throw error;
}
