import { NEVER, SECOND } from '../../../base/duration.js';
import { messageOf } from '../../../base/errors.js';
import { backoffMs } from '../../../base/retry.js';
import type { Actions } from '../../../engine/actions.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import { ObjectQueue, ObjectMemory } from '../../../engine/per-object.js';
import { FairLimiter } from '../../../kube/queue/fair-limiter.js';
import type { ObjectIndex } from '../../../model/object-index.js';
import { hasOurFinalizer, isParent, isTerminating, type Parent, type KubeObject } from '../../../model/objects.js';
import { rolloutOf } from '../../../model/pod-roles.js';
import type { Scope } from '../../../model/scope.js';
import { about } from '../../../telemetry/logger.js';
import { describeAuditedTeardown } from '../messages.js';
import { giveUpTime, stopsHoldingAt, teardownStepOf, treeOf, wouldHold } from '../teardown.js';
import { DependentDeletes } from './dependent-deletes.js';
import { holdersOf } from './holders.js';
import { InFlightCreates } from './in-flight-creates.js';
import { ReapplyMarks } from './reapply-marks.js';
import { Releases } from './releases.js';
import { WaitingParents } from './waiting-parents.js';

/** With fewer, a busy API server spends more of a big teardown on the controllers' running status updates. */
const REQUESTS_IN_FLIGHT = 64;
/** A run mostly waits, for its turn to write or for a shared list, so many may be open. */
const OPEN_RUNS = 4096;
/** The longest wait after a live read has failed, and after one has contradicted the cache, whose news may never come. */
const LONGEST_RETRY_MS = { failed: 8 * SECOND, contradicted: 60 * SECOND };

/** Deletes a due parent's dependents and then releases it. Each child parent is a teardown of its own. */
export class Teardown implements Reconciler {
  readonly #context: Context;
  readonly #actions: Actions;
  readonly #queue: ObjectQueue<Parent>;
  readonly #creates: InFlightCreates;
  readonly #waiting: WaitingParents;
  readonly #deletes: DependentDeletes;
  readonly #releases: Releases;
  readonly #requests = new FairLimiter(REQUESTS_IN_FLIGHT);
  readonly #reapplyMarks: ReapplyMarks;
  /** By parent: how many of its live reads have failed or contradicted the cache. */
  readonly #setbacks: ObjectMemory<number>;

  constructor(context: Context, actions: Actions) {
    this.#context = context;
    this.#actions = actions;
    this.#creates = new InFlightCreates(context);
    this.#waiting = new WaitingParents(context, this.#requests);
    this.#deletes = new DependentDeletes(context, actions, this.#requests);
    this.#releases = new Releases(context, this.#waiting, this.#requests);
    this.#reapplyMarks = new ReapplyMarks(context, this.#requests);
    this.#setbacks = new ObjectMemory(context);
    this.#queue = new ObjectQueue(context, { name: 'teardown', concurrency: OPEN_RUNS }, (scope) => this.#run(scope));
  }

  notice({ object }: Partial<Scope>): void {
    if (object && isTerminating(object) && isParent(object)) this.#queue.put(object);
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const { cache } = this.#context;
    this.#creates.changed(before, after);
    for (const version of [before, after]) {
      if (!version) continue;
      for (const { uid } of version.ownerReferences) this.notice({ object: cache.index.get(uid) });
      // While a pod's rollout exists, the parent above hears of the pod through that.
      const rollout = rolloutOf(version);
      if (rollout && !cache.index.get(rollout.uid))
        this.notice({ object: cache.index.find(rollout.of, version.namespace, rollout.name) });
    }
    if (!before || !isParent(before)) return;
    const scope = cache.scopeOf(before);
    if (wouldHold(scope, after)) {
      this.#actions.auditTeardown(before, describeAuditedTeardown(before, treeOf(scope, cache.index)));
    }
  }

  async #run(scope: Scope<Parent>): Promise<number | undefined> {
    const { uid } = scope.object;
    if (this.#releases.has(scope.object)) return undefined;
    const { step } = teardownStepOf(scope);
    if (step === 'tear-down') return this.#tearDown(scope);
    if (step === 'let-go')
      return (await this.#releases.asUnwanted(scope)) ? undefined : this.#setback(uid, 'contradicted');
    this.#waiting.leave(uid);
    return undefined;
  }

  // A read that fails holds back only what rests on it: never the other dependents, or the timeout.
  async #tearDown(scope: Scope<Parent>): Promise<number | undefined> {
    const { cache, log, now } = this.#context;
    const parent = scope.object;
    const wait = this.#waiting.enter(parent);
    const all = await holdersOf(this.#context, this.#requests, scope, cache.index);
    const left = all.map(({ dependent }) => dependent).filter((each) => stopsHoldingAt(each) <= now());
    const leftUids = new Set(left.map(({ uid }) => uid));
    const dependents = all.filter(({ dependent }) => !leftUids.has(dependent.uid));
    const holders = dependents.map(({ dependent }) => dependent);
    let doubt = dependents.find((each) => each.doubt)?.doubt;

    let recheckAt: 'passed' | number = holders.reduce((first, each) => Math.min(first, stopsHoldingAt(each)), NEVER);
    try {
      if (dependents.length === 0 && hasOurFinalizer(parent))
        recheckAt = await this.#awaitCreates(scope, wait.dueSince, leftUids);
    } catch (error) {
      doubt = `Its pods cannot be listed: ${messageOf(error)}`;
    }
    if (recheckAt === 'passed') {
      await (left.length > 0 ? this.#releases.asLeaving(scope, left) : this.#releases.asEmpty(scope));
      return undefined;
    }
    const giveUpAt = hasOurFinalizer(parent) ? giveUpTime(scope) : NEVER;
    if (giveUpAt <= now()) {
      return (await this.#releases.asTimedOut(scope, holders)) ? undefined : this.#setback(parent.uid, 'contradicted');
    }
    if (doubt) {
      log.warn({ ...about(parent), error: doubt }, 'will retry');
      recheckAt = now() + this.#setback(parent.uid, 'failed');
    }

    this.#waiting.explain(scope, wait, holders, doubt);
    const doomed = dependents
      .filter((each) => each.ownerUid === parent.uid && !each.doubt && !isTerminating(each.dependent))
      .map(({ dependent }) => dependent);
    const [, retryAt] = await Promise.all([this.#reapplyMarks.mark(parent), this.#deletes.deleteAll(parent, doomed)]);
    return Math.min(recheckAt, retryAt, giveUpAt, wait.nextNoticeAt) - now();
  }

  /** For a parent with no dependents in the cache: whether it has none for good, or else when to ask again. */
  async #awaitCreates(scope: Scope<Parent>, dueSince: number, left: ReadonlySet<string>): Promise<'passed' | number> {
    const { now } = this.#context;
    const parent = scope.object;
    const opensAt = (): number => this.#creates.opensAt(parent, dueSince);
    const listedAt = now();
    if (opensAt() > listedAt) return opensAt();
    const list = (): Promise<ObjectIndex> => this.#requests.giveWayTo(() => this.#creates.list(scope));
    const unseen = this.#creates.isKnownEmpty(parent, opensAt())
      ? []
      : await holdersOf(this.#context, this.#requests, scope, await list());
    if (unseen.some(({ dependent }) => !left.has(dependent.uid)))
      return now() + this.#setback(parent.uid, 'contradicted');
    // A child may have vanished while we listed.
    if (opensAt() > listedAt) return opensAt();
    this.#creates.pass(parent);
    return 'passed';
  }

  /** How long to wait this time. */
  #setback(uid: string, sort: keyof typeof LONGEST_RETRY_MS): number {
    const count = (this.#setbacks.get(uid) ?? 0) + 1;
    this.#setbacks.set(uid, count);
    return backoffMs(count, SECOND / 2, LONGEST_RETRY_MS[sort]);
  }
}
