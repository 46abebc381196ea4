import { NEVER } from '../base/duration.js';
import { nameOf, printable } from '../base/text.js';
import { formatTime, wholeSecond } from '../base/time.js';
import { isRefusal, isStale, NotSent } from '../kube/api/api-error.js';
import { sleepMark } from '../model/asleep.js';
import { endedBy, requestsOf } from '../model/ended-by.js';
import { isJob, type Job } from '../model/jobs.js';
import { KINDS } from '../model/kinds.js';
import { DEADLINE_CONDITION, DEADLINE_REASON, MARKS, STRANDED_REASON } from '../model/names.js';
import { isFinished, isParent, isPod, type Pod, propagationFor, type KubeObject } from '../model/objects.js';
import { describePlan, describeWaking, fieldsOf } from '../model/plan-text.js';
import { isRemoval, type Plan } from '../model/plan.js';
import { type Scope, topOf } from '../model/scope.js';
import { trim } from '../model/trim.js';
import { about } from '../telemetry/logger.js';
import { metrics } from '../telemetry/metrics.js';
import type { Context, Reconciler } from './context.js';

type Labels = Record<'action' | 'reason', string>;

/** Throws if the second of an action's two writes is not to be made. */
type Recheck = () => Promise<void>;

const TEARDOWN: Labels = { action: 'delete', reason: 'Teardown' };

/**
 * The only code that deletes or fails a user's object, or puts it to sleep. Each write is conditional on the UID and resourceVersion that
 * the decision saw, is made only by the leader and only under `enforce`, and leaves a metric, a log line and an Event.
 */
export class Actions {
  readonly #context: Context;
  readonly #listeners: readonly Reconciler[];

  constructor(context: Context, listeners: readonly Reconciler[] = []) {
    this.#context = context;
    this.#listeners = listeners;
  }

  /** One step of a teardown that a user asked for. */
  async deleteWithParent(scope: Scope, dependent: KubeObject, propagationPolicy?: 'Background'): Promise<void> {
    const { events, log } = this.#context;
    const { object: parent, mode } = scope;
    if (mode !== 'enforce') return;
    await this.#counted(TEARDOWN, topOf(scope), () => this.#delete(dependent, { propagationPolicy }));
    log.info({ ...about(dependent), ...TEARDOWN }, `${nameOf(dependent)} was deleted with ${nameOf(parent)}`);
    events.record(parent, 'Normal', 'TearingDown', `Deleting what ${nameOf(parent)} owns. It goes once its pods have.`);
  }

  auditTeardown(parent: KubeObject, message: string): void {
    this.#context.events.record(parent, 'Normal', 'WouldHold', message);
    this.#context.log.info({ ...about(parent), ...TEARDOWN }, message);
    metrics.actions.inc({ ...TEARDOWN, result: 'audit' });
  }

  /** Resolves to what was really done, which is a report where the write that fails a pod is refused. */
  async carryOut(scope: Scope, plan: Plan, recheck: Recheck): Promise<Plan> {
    const { object, mode } = scope;
    const labels = { action: plan.action, reason: plan.reason };
    if (mode !== 'enforce') {
      if (isPod(object) && isDeadline(plan)) await this.#record(object, plan);
      if (this.#announce(scope, plan)) metrics.actions.inc({ ...labels, result: 'audit' });
      return plan;
    }
    // A Job has no condition for a report.
    if (plan.action === 'report' && isJob(object)) {
      if (this.#announce(scope, plan, false)) metrics.actions.inc({ ...labels, result: 'done' });
      return plan;
    }
    const freed = requestsOf(plan.isFollowUp ? [] : endedBy(object, plan, this.#context.cache.index));
    try {
      await this.#counted(labels, plan.action === 'fail' ? undefined : object, () =>
        this.#enforce(object, plan, recheck),
      );
    } catch (error) {
      if (plan.action !== 'fail' || !isRefusal(error)) throw error;
      const report: Plan = { ...plan, action: 'report', spared: `failing it was refused: ${error.message}` };
      this.#announce(scope, report);
      return report;
    }
    metrics.freedCpu.inc({ reason: plan.reason }, freed.cpu);
    metrics.freedMemory.inc({ reason: plan.reason }, freed.memory);
    // An Event inside a deleted Namespace would be refused.
    const isGone = object.kind === 'Namespace' && plan.action === 'delete';
    this.#announce(isGone ? { ...scope, object: { ...object, deletedAt: this.#context.now() } } : scope, plan);
    for (const each of plan.action === 'report' || plan.isFollowUp ? [] : this.#listeners)
      this.#context.bulkhead.run(each, object, () => each.acted?.(scope, plan, freed));
    return plan;
  }

  async #enforce(object: KubeObject, plan: Plan, recheck: Recheck): Promise<void> {
    switch (plan.action) {
      case 'delete':
        return this.#delete(object, { gracePeriodSeconds: plan.graceSeconds });
      case 'sleep':
        return this.#putToSleep(object, plan);
      case 'force-delete':
        return this.#forceDelete(asPod(object, plan), plan, recheck);
      case 'fail':
        return isJob(object) ? this.#failJob(object, plan) : this.#fail(asPod(object, plan), plan, recheck);
      case 'report':
        await this.#record(asPod(object, plan), plan);
    }
  }

  /** The mark is all: admission refuses pods by it, and the planners delete those that there are. */
  async #putToSleep(object: KubeObject, { sleep }: Plan): Promise<void> {
    const { client, key, now, signal } = this.#context;
    const { uid, resourceVersion } = object;
    const mark = sleepMark(
      object,
      { since: wholeSecond(now()), until: sleep?.until ?? NEVER, isFinal: !sleep?.wake },
      key,
    );
    const metadata = { uid, resourceVersion, annotations: { [MARKS.asleep]: mark } };
    await client.patch(KINDS[object.kind], object, 'merge', { metadata }, { signal });
  }

  async #fail(pod: Pod, plan: Plan, recheck: Recheck): Promise<void> {
    if (!pod.nodeName) {
      await this.#record(pod, plan, { phase: 'Failed', reason: DEADLINE_REASON, message: causeIn(plan) });
      return;
    }
    // A kubelet overwrites a phase that it did not set, but it honours this deadline. That write cannot be undone,
    // so it comes last, and on the version that the first one made: any news from the kubelet calls it off.
    const recorded = await this.#record(pod, plan);
    await recheck();
    await this.#patch(recorded, undefined, { spec: { activeDeadlineSeconds: 1 } });
  }

  /** The Job's controller does the rest, as it does after a `podFailurePolicy`. */
  async #failJob({ namespace, name, uid, resourceVersion }: Job, plan: Plan): Promise<void> {
    const { client, signal } = this.#context;
    const conditions = [this.#condition('FailureTarget', plan.reason, plan)];
    const patch = { metadata: { uid, resourceVersion }, status: { conditions } };
    await client.patch(KINDS.Job, { namespace, name, subresource: 'status' }, 'strategic', patch, { signal });
  }

  async #forceDelete(pod: Pod, plan: Plan, recheck: Recheck): Promise<void> {
    const status = { phase: 'Failed', conditions: [this.#condition('DisruptionTarget', STRANDED_REASON, plan)] };
    const failed = isFinished(pod) ? pod : await this.#patch(pod, 'status', { status });
    if (failed !== pod) await recheck();
    await this.#delete(failed, { gracePeriodSeconds: 0 });
  }

  #record(pod: Pod, plan: Plan, status: object = {}): Promise<Pod> {
    const conditions = [this.#condition(DEADLINE_CONDITION, plan.reason, plan)];
    return this.#patch(pod, 'status', { status: { ...status, conditions } });
  }

  #condition(type: string, reason: string, plan: Plan): object {
    return {
      type,
      status: 'True',
      reason,
      message: causeIn(plan),
      lastTransitionTime: formatTime(this.#context.now()),
    };
  }

  async #patch(pod: Pod, subresource: 'status' | undefined, change: object): Promise<Pod> {
    const { client, signal } = this.#context;
    const { namespace, name, uid, resourceVersion } = pod;
    const patch = { metadata: { uid, resourceVersion }, ...change };
    return trim('Pod', await client.patch(KINDS.Pod, { namespace, name, subresource }, 'strategic', patch, { signal }));
  }

  #delete(
    object: KubeObject,
    how: { gracePeriodSeconds?: number; propagationPolicy?: 'Background' } = {},
  ): Promise<void> {
    const { client, signal } = this.#context;
    const preconditions = { uid: object.uid, resourceVersion: object.resourceVersion };
    const propagationPolicy = how.propagationPolicy ?? (isParent(object) ? propagationFor(object) : undefined);
    return client.delete(KINDS[object.kind], object, { ...how, preconditions, propagationPolicy }, { signal });
  }

  /** `informed` gets an Event if the write is refused. */
  async #counted(labels: Labels, informed: KubeObject | undefined, write: () => Promise<void>): Promise<void> {
    try {
      await write();
      metrics.actions.inc({ ...labels, result: 'done' });
    } catch (error) {
      if (error instanceof NotSent) throw error;
      metrics.actions.inc({ ...labels, result: isStale(error) ? 'stale' : isRefusal(error) ? 'refused' : 'error' });
      if (informed && isRefusal(error)) {
        this.#context.events.record(informed, 'Warning', 'ActionRefused', `Cannot ${labels.action}: ${error.message}`);
      }
      throw error;
    }
  }

  /** False if this was announced a short while ago. */
  #announce(scope: Scope, plan: Plan, wrote = scope.mode === 'enforce'): boolean {
    const { events, log } = this.#context;
    const { object, mode } = scope;
    const advice = plan.action === 'sleep' && mode === 'enforce' ? ` ${describeWaking(plan.sleep?.wake)}` : '';
    const message = describePlan(object, plan, mode !== 'enforce') + advice;
    const [type, reason] = [
      isRemoval(plan) ? 'Normal' : 'Warning',
      isDeadline(plan) ? DEADLINE_REASON : plan.action === 'sleep' ? 'Asleep' : plan.reason,
    ] as const;
    const isNews = events.record(object, type, reason, message);
    if (topOf(scope) !== object && !plan.isFollowUp) events.record(topOf(scope), type, reason, message);
    if (isNews || wrote)
      log.info({ ...about(object), action: plan.action, reason: plan.reason, ...fieldsOf(plan.setting) }, message);
    return isNews;
  }
}

function asPod(object: KubeObject, { action }: Plan): Pod {
  if (!isPod(object)) throw new Error(`there is no way to ${action} ${nameOf(object)}`);
  return object;
}

function isDeadline({ action }: Plan): boolean {
  return action === 'fail' || action === 'report';
}

function causeIn({ because }: Plan): string {
  return printable(because.replace(/^it/, 'It'));
}
