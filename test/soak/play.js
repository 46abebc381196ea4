import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '#dist/src/kube/api/api-error.js';
import { apiVersionOf } from '#dist/src/model/kinds.js';
import { pod } from '../support/index.js';
import { ours } from '../support/policy-cases.js';
import { mayBeBraked } from './brake.js';
import { faultSteps } from './fault-steps.js';
import { outstanding, verdicts } from './oracle.js';
import { enforces, isParent, last, namespaceOf, newRecord, PROFILE } from './record.js';
import { notingRequests } from './requests.js';
import { RESOURCES } from './rig.js';
import { userSteps } from './user-steps.js';
import { faultsIn, writesIn } from './writes.js';

/** Room for two silent requests, a failover, and a teardown that waits out a silent controller, one after the other. */
const STUCK_AFTER_MS = 120_000;
/** A new leader begins some waits anew, so for a run that has waited this long the other runs' kills must end too. */
const CALM_AFTER_MS = 40_000;
/** Under a brake, whatever has been owed for this long is approved. */
const APPROVE_AFTER_MS = 8000;
const GATE_LAG_MS = 8000;

/**
 * Plays a scenario in a namespace of its own, in a `wave` if it has `meet` steps. Gives the oracle's `findings`, all
 * that it has `judged`, and the `record` that they rest on.
 */
export async function play(rig, scenario, options = {}) {
  try {
    return await playThrough(rig, scenario, options);
  } finally {
    options.wave?.leave();
  }
}

async function playThrough(rig, scenario, { wave, gateLagMs = GATE_LAG_MS, stuckAfterMs = STUCK_AFTER_MS }) {
  const { cluster, history, resets } = rig;
  const { named = 'test-*', mode, profile, settings = {}, steps } = scenario;
  const name = named.replace('*', randomBytes(4).toString('hex'));
  const birth = { mode, profile, from: Date.now() };
  const namespace = await cluster.namespace({
    name,
    mode,
    labels: { [PROFILE]: profile },
    annotations: ours(settings),
  });
  birth.to = Date.now();
  const record = { ...newRecord(name, history.livesIn(name)), birth, resets, met: wave?.met ?? {} };
  const user = userSteps(rig, notingRequests(namespace, record), record);
  const fault = faultSteps(rig, record);

  async function meet(step) {
    // The proxies remember which versions a watch has missed, and a restore gives those out again.
    if (step.event === 'backup') fault.mendWatches();
    await history.catchUp(name);
    await wave.meet(step);
    if (step.event === 'restore') record.lost = history.lostIn(name);
  }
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
      const hasWaited = performance.now() > approvedAt + APPROVE_AFTER_MS;
      if (hasWaited && owed.some((debt) => debt.endsWith('ttl')) && mayBeBraked(record)) {
        await user.approve();
        approvedAt = performance.now();
      }
      if (owed.length === 0 || performance.now() > startedAt + stuckAfterMs) return owed;
      await sleep(300);
    }
  }

  for (const step of steps) await Promise.resolve({ ...user, ...fault, meet }[step.do](step)).catch(unlessRefused);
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

  const requests = rig.replicas
    .flatMap(({ proxy }) => proxy.requests.filter((request) => (request.namespace ?? request.name) === name))
    .sort((a, b) => a.at - b.at);
  record.writes = writesIn(requests);
  record.faults = faultsIn(requests);
  record.endedAt = Date.now();
  // One that was over when the run began, if only just, excuses nothing.
  record.absences = rig.absences.filter(({ to = Infinity }) => to > birth.from);
  await history.catchUp(name);
  const judged = verdicts(record);
  return { record, judged, findings: [...judged.flatMap(({ fault }) => fault || []), ...stuck] };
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
