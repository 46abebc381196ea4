import { setMaxListeners } from 'node:events';
import { ActionScheduler } from './engine/action-scheduler.js';
import { Actions } from './engine/actions.js';
import { Bulkhead } from './engine/bulkhead.js';
import type { Context, Reconciler, Replanning } from './engine/context.js';
import { feed } from './engine/feed.js';
import type { Guard, Wake } from './engine/guards.js';
import { Planning } from './engine/planning.js';
import { ViewGuard } from './engine/view-guard.js';
import { affectedBy } from './features/affected.js';
import { BrakeGuard } from './features/brake/controller/brake-guard.js';
import { PauseGuard } from './features/brake/controller/pause-guard.js';
import type { History } from './features/history/controller.js';
import { Notifier, type Receivers } from './features/notify/controller/notifier.js';
import { Outbox } from './features/notify/controller/outbox.js';
import type { Send } from './features/notify/controller/sender.js';
import { reportBreaches } from './features/one-at-a-time/controller/breach-reports.js';
import { ClaimJanitor } from './features/one-at-a-time/controller/claim-janitor.js';
import { RolloutTurns } from './features/one-at-a-time/controller/rollout-turns.js';
import { OwnerBinding } from './features/owners/controller/binding.js';
import { followMissedEdits } from './features/owners/controller/missed-edits.js';
import { PendingDeadlines } from './features/pending/controller.js';
import { PLANNERS } from './features/planners.js';
import { RunWatch } from './features/scratch/controller/run-watch.js';
import { Sleepers } from './features/sleep/controller.js';
import { repairStamps } from './features/teardown/controller/stamp-repair.js';
import { Teardown } from './features/teardown/controller/teardown.js';
import { DeployWatch } from './features/ttl/controller.js';
import { factsIn, snapshotOf } from './inspect/snapshot.js';
import type { Runtime } from './kube/api/runtime.js';
import type { ClusterCache } from './kube/cache/cluster-cache.js';
import { EventRecorder } from './kube/events.js';
import type { KubeletMetrics } from './kube/kubelets.js';
import type { Term } from './kube/leader-election.js';
import { LiveReads } from './kube/live-reads.js';
import type { NamedKinds } from './kube/named-kinds.js';
import { Notices } from './lifetimes/controller.js';
import type { Bulletin, Tuning } from './model/bulletin.js';
import type { Facts } from './model/plan.js';
import { storedProblems } from './validation/stored.js';

/** Where what is done is recorded and told. */
export interface Audience {
  readonly history?: History;
  readonly notify?: Send;
  readonly alertmanager?: Send;
}

/**
 * Runs every reconciler until the term ends. When the cluster's clock jumps, their timers and every time that they
 * remember are wrong, so they start afresh, as under a new leader. Returns what they have to tell the commands.
 */
export function startControllers(
  { client, log }: Runtime,
  term: Term,
  cache: ClusterCache,
  tuning: Tuning,
  kubelets: KubeletMetrics,
  kinds: NamedKinds,
  key: string,
  { history, notify, alertmanager }: Audience = {},
): () => Bulletin {
  let { lastLeader } = term;
  let parts: (() => Bulletin)[] = [];
  const events = new EventRecorder({ client: client.guardedBy(() => term.check()), log, signal: term.signal });
  const outbox = notify && new Outbox({ client, log, signal: term.signal }, notify, lastLeader?.bulletin.notify);
  const lasting = {
    log,
    cache,
    kinds,
    tuning,
    key,
    outages: term.outages,
    events,
    bulkhead: new Bulkhead(log),
    now: () => client.clock.now(),
  };

  function start(): AbortController {
    const controller = new AbortController();
    const { signal } = controller;
    setMaxListeners(0, signal);
    function check(): void {
      term.check();
      signal.throwIfAborted();
    }
    const guarded = client.guardedBy(check);
    const live = new LiveReads(guarded, { signal });
    parts = [];
    const publish = (part: () => Bulletin): void => void parts.push(part);
    const start = { startedAt: lasting.now(), lastLeader, jumpedMs: client.clock.takeJump() };
    runReconcilers({ ...lasting, ...start, client: guarded, live, signal, sweeps: new Set(), publish }, kubelets, {
      history,
      outbox,
      alertmanager,
    });
    lastLeader = undefined;
    return controller;
  }

  let running = start();
  term.signal.addEventListener('abort', () => running.abort());
  client.clock.onStep((milliseconds) => {
    log.warn({ seconds: Math.round(milliseconds / 1000) }, "the API server's clock jumped; timers start afresh");
    running.abort();
    running = start();
  }, term.signal);
  // The write that frees the Lease says what has been sent by the very end of the term.
  let sent: Bulletin['notify'];
  term.signal.addEventListener('abort', () => (sent = outbox?.report()));
  return () =>
    term.signal.aborted
      ? { notify: sent }
      : parts.reduce<Bulletin>((all, part) => ({ ...all, ...part() }), { notify: outbox?.report() });
}

function runReconcilers(
  context: Context,
  kubelets: KubeletMetrics,
  { history, ...receivers }: Receivers & Pick<Audience, 'history'>,
): void {
  const deadlines = new PendingDeadlines(context);
  const replanning: Replanning = { plansOf: (scope) => planning.plansFor(scope), replan: (object) => replan(object) };
  const runs = new RunWatch(context, kubelets, replanning);
  const deploys = new DeployWatch(context, replanning);
  const wake: Wake = (namespace) => scheduler.wake(namespace);
  const brake = new BrakeGuard(context, wake, replanning.replan);
  const notices = new Notices(context, replanning.plansOf);
  const sleepers = new Sleepers(context, replanning);
  const whyBraked = brake.whyHeld.bind(brake);
  const notifier =
    (receivers.outbox ?? receivers.alertmanager) && new Notifier(context, receivers, replanning, whyBraked);
  const listeners = [history, notifier].filter((each) => each !== undefined);
  const actions = new Actions(context, listeners);
  const asleepSince: Facts['asleepSince'] = (object) => sleepers.asleepSince(object);
  const pastOf: Facts['pastOf'] = (object) => ({
    ...notices.pastOf(object),
    approvedAt: brake.approvedAt(object),
    heldAt: scheduler.lastHeldAt(object),
  });
  const lifeOf: Facts['lifeOf'] = (run) => runs.lifeOf(run);
  const deployOf: Facts['deployOf'] = (object) => deploys.deployOf(object);
  const planning: Planning = new Planning(context, PLANNERS, (object) => ({
    ...deadlines.recall(object),
    outages: context.outages,
    lifeOf,
    deployOf,
    asleepSince,
    pastOf,
  }));
  const turns = new RolloutTurns(context);
  // The guards among them are asked in this order.
  const parts: (Reconciler & Guard)[] = [
    runs,
    new PauseGuard(context, wake),
    new ViewGuard(context, wake),
    followMissedEdits(context),
    notices,
    deploys,
    sleepers,
    brake,
    deadlines,
    repairStamps(context),
    new Teardown(context, actions),
    new OwnerBinding(context),
    new ClaimJanitor(context, (claim) => turns.claimFreed(claim)),
    turns,
    reportBreaches(context),
    warnOfStoredProblems(context),
  ];
  const guards = parts.filter((part) => 'holds' in part || 'confirm' in part);
  const scheduler: ActionScheduler = new ActionScheduler(context, actions, planning, guards);
  notices.takeOver();
  const replan = feed(context, planning, affectedBy, [...parts, ...listeners, scheduler]);
}

function warnOfStoredProblems({ cache, events, now }: Context): Reconciler {
  return {
    notice(scope) {
      for (const problem of storedProblems(scope, factsIn(snapshotOf(cache, now())))) {
        events.record(scope.object, 'Warning', 'InvalidSetting', problem);
      }
    },
  };
}
