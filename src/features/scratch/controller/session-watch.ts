import { MINUTE, SECOND } from '../../../base/duration.js';
import { formatTime, latest, wholeSecond } from '../../../base/time.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import type { Guard, Hold } from '../../../engine/guards.js';
import { MarkKeeper } from '../../../engine/mark-keeper.js';
import { ObjectQueue, ObjectMemory } from '../../../engine/per-object.js';
import type { KubeletMetrics } from '../../../kube/kubelets.js';
import type { Bulletin } from '../../../model/bulletin.js';
import { MARKS } from '../../../model/names.js';
import { controllerOf, isTerminating, type KubeObject } from '../../../model/objects.js';
import type { Moment, Plan } from '../../../model/plan.js';
import { isManaged, type Scope } from '../../../model/scope.js';
import { DETACHED, nodesOf, podsToWatch } from '../detached.js';
import { detachedTtlOf, lastUseOf, runOf } from '../runs.js';
import { type Reading, SessionCounts } from './session-counts.js';

/** The pause is read after the kubelet. If that takes longer, a session may have begun meanwhile. */
const READING_STAYS_GOOD_MS = 2 * SECOND;
/** The bulletin is written with each renewal of the Lease. */
const MOST_NODES_REPORTED = 50;

/** What this leader knows of a run, since it last changed its pods or was used. */
interface Watched {
  readonly state: string;
  readonly nodes: readonly string[];
  /** Only a reading that begins later counts. */
  after: number;
  /** When every count was zero. */
  since?: number;
  /** Or else the readings that were not. */
  keptBy: readonly Reading[];
}

/**
 * Reads the counts on a run's nodes until they are zero, and marks the run with that time. As a guard it reads them
 * again just before the delete. It goes by its own memory: a mark that is forged, or an earlier leader's, ends nothing.
 */
export class SessionWatch implements Reconciler, Guard {
  readonly #context: Context;
  readonly #counts: SessionCounts;
  readonly #queue: ObjectQueue;
  readonly #marks: MarkKeeper;
  readonly #watched: ObjectMemory<Watched>;

  constructor(context: Context, metricsOf: KubeletMetrics) {
    this.#context = context;
    this.#watched = new ObjectMemory(context);
    this.#counts = new SessionCounts(context, metricsOf);
    this.#marks = new MarkKeeper(context);
    // Wide, since a run mostly waits for a reading that it shares.
    this.#queue = new ObjectQueue(context, { name: 'sessions', concurrency: 32 }, (scope) => this.#look(scope));
    context.publish(() => ({ kubelets: this.#report() }));
  }

  /** For the planners. */
  recall({ uid }: KubeObject): Partial<Moment> {
    return { detachedSince: this.#watched.get(uid)?.since };
  }

  notice(scope: Scope): void {
    const { uid, annotations } = scope.object;
    if (this.#watched.has(uid) || annotations?.[MARKS.detachedSince] !== undefined) this.#queue.put(scope.object);
    const run = runOf(scope);
    if (run) this.#queue.put(run.object);
  }

  holds(scope: Scope, { reason }: Plan): Hold | undefined {
    return reason === DETACHED && this.#watch(scope)?.since === undefined ? this.#later(scope) : undefined;
  }

  async confirm(scope: Scope, { reason }: Plan): Promise<Hold | undefined> {
    if (reason !== DETACHED) return undefined;
    const watched = this.#watch(scope);
    if (!watched) return this.#later(scope);
    await this.#read(watched, Infinity);
    return watched.keptBy.length > 0 ? this.#later(scope) : undefined;
  }

  isReady({ object }: Scope, { reason }: Plan): boolean {
    const readAt = this.#watched.get(object.uid)?.after ?? 0;
    return reason !== DETACHED || this.#context.now() < readAt + READING_STAYS_GOOD_MS;
  }

  /** The counts that keep a run, with the kubelets that cannot be read first. */
  #report(): Bulletin['kubelets'] {
    const readings = [...this.#watched.values()].flatMap(({ keptBy }) => keptBy).sort((a, b) => a.from - b.from);
    const counts = [...new Map(readings.map(({ node, count }) => [node, count]))];
    counts.sort(([, a], [, b]) => (a.sessions ?? 0) - (b.sessions ?? 0));
    return counts.length > 0 ? Object.fromEntries(counts.slice(0, MOST_NODES_REPORTED)) : undefined;
  }

  #later(scope: Scope): Hold {
    this.#queue.put(scope.object);
    return { retryAt: this.#context.now() + intervalOf(scope) };
  }

  /** Starts afresh if the run has other pods, or was used, since the last look. */
  #watch(scope: Scope): Watched | undefined {
    const { cache, now } = this.#context;
    const run = scope.object;
    const pods = podsToWatch(scope, cache.index);
    const state = [lastUseOf(run, now()), ...pods.map(({ uid }) => uid).sort()].join();
    const known = this.#watched.get(run.uid);
    if (pods.length === 0) this.#watched.delete(run.uid);
    else if (known?.state !== state) {
      // A client needs a moment to attach to a pod that has just started, or once admission has let it through.
      const after = latest([now(), lastUseOf(run, now())]) + SECOND;
      this.#watched.set(run.uid, { state, nodes: nodesOf(pods), after, keptBy: known?.keptBy ?? [] });
    }
    return this.#watched.get(run.uid);
  }

  /** A count above zero may be a session of this run that admission missed, so its time begins again. */
  async #read(watched: Watched, after: number): Promise<void> {
    const readings = await Promise.all(watched.nodes.map((node) => this.#counts.after(after, node)));
    const to = latest(readings.map((each) => each.to));
    watched.keptBy = readings.filter(({ count }) => count.sessions !== 0);
    watched.since = watched.keptBy.length > 0 ? undefined : (watched.since ?? wholeSecond(to));
    watched.after = to;
  }

  async #look(scope: Scope): Promise<number | undefined> {
    const { now } = this.#context;
    const run = scope.object;
    const watched = this.#watch(scope);
    const since = watched?.since;

    const marks = { [MARKS.detachedSince]: since === undefined ? undefined : formatTime(since) };
    // A Deployment copies the mark to its ReplicaSets.
    const isOurs = isManaged(scope) && !isTerminating(run) && !controllerOf(run);
    const again = isOurs ? await this.#marks.keep(run, marks, run.resourceVersion) : undefined;
    if (!watched || since !== undefined) return again;

    const wait = watched.after + (watched.keptBy.length > 0 ? intervalOf(scope) : 0) - now();
    if (wait > 0) return wait;
    await this.#read(watched, watched.after);
    return 0;
  }
}

/** How often a node is read while it keeps a run. */
function intervalOf(scope: Scope): number {
  return Math.min(Math.max(detachedTtlOf(scope) / 5, SECOND), MINUTE);
}
