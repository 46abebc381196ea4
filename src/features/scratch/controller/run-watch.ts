import { NEVER, SECOND } from '../../../base/duration.js';
import { formatTime, latest } from '../../../base/time.js';
import type { Context, Reconciler, Replanning } from '../../../engine/context.js';
import type { Guard, Hold } from '../../../engine/guards.js';
import { MarkKeeper } from '../../../engine/mark-keeper.js';
import { ObjectMemory, ObjectQueue } from '../../../engine/per-object.js';
import type { KubeletMetrics } from '../../../kube/kubelets.js';
import type { End } from '../../../lifetimes/end.js';
import { lifeOn, sessionOn, usedIn, withoutForgedSession } from '../../../lifetimes/evidence-marks.js';
import type { Bulletin, SessionCount } from '../../../model/bulletin.js';
import type { Life } from '../../../model/evidence.js';
import { MARKS } from '../../../model/names.js';
import { controllerOf, isPod, isTerminating, type KubeObject } from '../../../model/objects.js';
import type { Plan } from '../../../model/plan.js';
import { hasScratchLabel } from '../../../model/pod-roles.js';
import { isManaged, type Scope } from '../../../model/scope.js';
import { signedMark } from '../../../model/signed-marks.js';
import { isRunEnd } from '../detached.js';
import { isLiveRun, measurablePodsOf, nodesOf, runOf } from '../runs.js';
import { describeUnread } from '../scratch-ttl.js';
import { afterLastReading, afterReading, detachingOf, intervalFor, isWorthStoring, sampleOf } from '../signs.js';
import { KubeletReadings } from './kubelet-readings.js';

/** The pause is read after the kubelet. If that takes longer, a session may have begun meanwhile. */
const READING_STAYS_GOOD_MS = 2 * SECOND;
/** The kubelet has not measured again yet. */
const UNTIL_NEW_FIGURES_MS = 2 * SECOND;
const AFTER_FAILED_WRITE_MS = 30 * SECOND;
/** The bulletin is written with each renewal of the Lease. */
const MOST_NODES_REPORTED = 50;

/** What this leader knows of a run. */
interface Watched {
  life: Life;
  /** For its mark. Its sample may be behind, since each difference costs a write. */
  stored: Life;
  /** Its pods and their starts, and when those last changed. */
  state?: string;
  changedAt: number;
  /** Only a reading that begins later is news. */
  readAt: number;
  /** The last reading whose CPU figures were newer than those before it. */
  comparedAt: number;
  /** By node, what its last reading found in the way of a delete. */
  keptBy: readonly (readonly [node: string, count: SessionCount])[];
}

/** Reads the kubelets of runs for signs of life, and keeps their marks. As a guard it reads once more before a delete. */
export class RunWatch implements Reconciler, Guard {
  readonly #context: Context;
  readonly #planning: Replanning;
  readonly #readings: KubeletReadings;
  readonly #queue: ObjectQueue;
  readonly #marks: MarkKeeper;
  readonly #watched: ObjectMemory<Watched>;

  constructor(context: Context, metricsOf: KubeletMetrics, planning: Replanning) {
    this.#context = context;
    this.#planning = planning;
    this.#watched = new ObjectMemory(context);
    this.#readings = new KubeletReadings(context, metricsOf);
    this.#marks = new MarkKeeper(context);
    // Wide, since a run mostly waits for a reading that it shares.
    this.#queue = new ObjectQueue(context, { name: 'sessions', concurrency: 32 }, (scope) => this.#look(scope));
    context.publish(() => ({ kubelets: this.#report() }));
  }

  lifeOf(run: KubeObject): Life {
    return this.#watch(run).life;
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const { cache, key } = this.#context;
    if (!after || !hasScratchLabel(after)) return;
    const session = sessionOn(after, key);
    if (!session || session.at <= ((before && sessionOn(before, key)?.at) ?? 0)) return;
    const pod = cache.index.find('Pod', after.namespace, session.pod);
    if (before && pod && isPod(pod)) this.#readings.accountFor(pod);
    this.#learn(after, usedIn(this.lifeOf(after), session));
  }

  notice(scope: Scope): void {
    const run = runOf(scope)?.object;
    if (run) this.#queue.put(run);
    else if (scope.object.annotations?.[MARKS.life] !== undefined) this.#queue.put(scope.object);
  }

  /** What the reading shows reaches the planner, which is asked again before the write. */
  async confirm(scope: Scope, plan: Plan): Promise<Hold | undefined> {
    const { cache, now } = this.#context;
    if (!isRunEnd(plan) || measurablePodsOf(scope.object, cache.index).length === 0) return undefined;
    await this.#read(scope, Infinity);
    const { life, comparedAt } = this.#watch(scope.object);
    return life.unread || comparedAt >= plan.due ? undefined : { retryAt: now() + UNTIL_NEW_FIGURES_MS };
  }

  isReady({ object }: Scope, plan: Plan): boolean {
    const { cache, now } = this.#context;
    if (!isRunEnd(plan) || measurablePodsOf(object, cache.index).length === 0) return true;
    const { life, readAt } = this.#watch(object);
    return life.unread !== undefined || now() < readAt + READING_STAYS_GOOD_MS;
  }

  /** With the kubelets that cannot be read first. */
  #report(): Bulletin['kubelets'] {
    const runs = [...this.#watched.values()].filter(({ keptBy }) => keptBy.length > 0);
    const counts = [...new Map(runs.sort((a, b) => a.readAt - b.readAt).flatMap(({ keptBy }) => keptBy))];
    counts.sort(([, a], [, b]) => (a.sessions ?? 0) - (b.sessions ?? 0));
    return counts.length > 0 ? Object.fromEntries(counts.slice(0, MOST_NODES_REPORTED)) : undefined;
  }

  #watch(run: KubeObject): Watched {
    const known = this.#watched.get(run.uid);
    if (known) return known;
    const life = lifeOn(run, this.#context.key);
    const watched = { life, stored: life, changedAt: 0, readAt: 0, comparedAt: 0, keptBy: [] };
    this.#watched.set(run.uid, watched);
    return watched;
  }

  /** Gives whether that is news. */
  #learn(run: KubeObject, life: Life): boolean {
    const watched = this.#watch(run);
    const isNews = isWorthStoring(watched.stored, life);
    watched.life = life;
    if (isNews) watched.stored = life;
    return isNews;
  }

  async #read(scope: Scope, after: number): Promise<void> {
    const { cache, events } = this.#context;
    const run = scope.object;
    const pods = measurablePodsOf(run, cache.index);
    const readings = await Promise.all(nodesOf(pods).map((node) => this.#readings.after(after, node)));
    const watched = this.#watch(run);
    const { life, readAt: lastReadAt } = watched;
    const readAt = latest(readings.map(({ to }) => to));
    // The queue and the guard may have shared this reading.
    if (readAt <= lastReadAt) return;
    const [sample, detaching] = [sampleOf(pods, readings), detachingOf(this.#endsOf(scope))];
    const learnt = afterReading(life, sample, { run, pods, readings, lastReadAt, detaching });

    watched.readAt = readAt;
    if (!sample) watched.comparedAt = 0;
    else if ((learnt.sample?.measuredAt ?? 0) > (life.sample?.measuredAt ?? NEVER)) watched.comparedAt = readAt;
    watched.keptBy =
      sample && 'problem' in sample
        ? [[sample.node, { problem: sample.problem }]]
        : readings.flatMap(({ node, usage: { value } }) =>
            detaching && value?.open ? [[node, { sessions: value.open }] as const] : [],
          );
    if (learnt.unread) events.record(run, 'Warning', 'KubeletUnreadable', describeUnread(scope, learnt.unread));
    if (this.#learn(run, learnt)) this.#planning.replan(run);
  }

  #endsOf(scope: Scope): End[] {
    return this.#planning
      .plansOf(scope)
      .filter(isRunEnd)
      .filter((end) => end.earliest < NEVER || end.doubt);
  }

  async #look(scope: Scope): Promise<number | undefined> {
    const { cache, key, now } = this.#context;
    const run = scope.object;
    if (!isLiveRun(scope)) {
      this.#watched.delete(run.uid);
      // A Deployment copies the marks to its ReplicaSets.
      const isOurs = isManaged(scope) && !isTerminating(run) && !controllerOf(run);
      return isOurs ? this.#marks.keep(run, { [MARKS.life]: undefined, [MARKS.detachedSince]: undefined }) : undefined;
    }
    const watched = this.#watch(run);
    const pods = measurablePodsOf(run, cache.index);
    const state = pods.map(({ uid, lastStartAt }) => `${uid} ${lastStartAt ?? 0}`).join();
    if (state !== watched.state) {
      [watched.state, watched.changedAt] = [state, now()];
      this.#planning.replan(run);
    }
    const ends = pods.length > 0 ? this.#endsOf(scope) : [];
    const { readAt, changedAt, life } = watched;
    // A client needs a moment to attach to a pod that has just started.
    const dueAt = readAt < changedAt ? changedAt + SECOND : readAt + intervalFor(ends, life, pods, readAt);
    if (ends.length === 0) {
      watched.keptBy = [];
      if (this.#learn(run, afterLastReading(life, now()))) this.#planning.replan(run);
    } else if (dueAt <= now()) {
      await this.#read(scope, Math.max(readAt, changedAt));
      return 0;
    }

    const { stored } = watched;
    const marks = {
      [MARKS.life]: Object.values(stored).some(Boolean) ? signedMark(run, MARKS.life, stored, key) : undefined,
      [MARKS.detachedSince]: stored.aloneSince === undefined ? undefined : formatTime(stored.aloneSince),
      ...withoutForgedSession(run, key),
    };
    // A tenant can make this write fail, which must not stop the readings.
    const again = await this.#marks.keep(run, marks).catch(() => AFTER_FAILED_WRITE_MS);
    return Math.min(again ?? NEVER, ends.length > 0 ? Math.max(dueAt - now(), 0) : NEVER);
  }
}
