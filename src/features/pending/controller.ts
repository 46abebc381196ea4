import { NEVER } from '../../base/duration.js';
import type { Context, Reconciler } from '../../engine/context.js';
import { MarkKeeper, pauseAfter } from '../../engine/mark-keeper.js';
import { ObjectQueue, ObjectMemory } from '../../engine/per-object.js';
import { KINDS } from '../../model/kinds.js';
import { DEADLINE_CONDITION } from '../../model/names.js';
import { isPod, type Pod, type KubeObject } from '../../model/objects.js';
import type { Anchors, Moment } from '../../model/plan.js';
import type { Scope } from '../../model/scope.js';
import { anchorsToRemember, markUpkeep } from './mark-upkeep.js';

/** What this leader knows of a Pending pod beyond what the pod says. Most pods need none of it. */
interface Memory {
  /** When its image was last seen to change, in case admission did not see that. */
  imageChangedAt?: number;
  anchors?: Anchors;
  /** How often our condition has gone while it was overdue, and when it last did. */
  reports?: { readonly undone: number; readonly at: number };
}

/** Keeps the deadline marks on Pending pods true, and remembers them where something strips them. */
export class PendingDeadlines implements Reconciler {
  readonly #context: Context;
  readonly #queue: ObjectQueue<Pod>;
  readonly #marks: MarkKeeper;
  readonly #memories: ObjectMemory<Memory>;

  constructor(context: Context) {
    this.#context = context;
    this.#marks = new MarkKeeper(context);
    this.#memories = new ObjectMemory(context);
    this.#queue = new ObjectQueue(context, { name: 'deadlines', concurrency: 8 }, (scope) => this.#keepMarks(scope));
  }

  /** For the planners. */
  recall({ uid }: KubeObject): Partial<Moment> | undefined {
    const memory = this.#memories.get(uid);
    if (!memory) return undefined;
    const { imageChangedAt, anchors: fallbackAnchors, reports } = memory;
    return { imageChangedAt, fallbackAnchors, reportAgainAt: reports && reports.at + pauseAfter(reports.undone) };
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (!before || !isPod(before)) return;
    const { cache, now } = this.#context;
    const pod = after as Pod | undefined;
    if (!pod?.startup) {
      this.#memories.delete(before.uid);
    } else if (before.startup?.images !== pod.startup.images) {
      this.#remember(pod, { imageChangedAt: now(), anchors: undefined });
    } else if (before.reportedFor !== undefined && pod.reportedFor === undefined) {
      const wasRight = !markUpkeep(cache.scopeOf({ ...pod, reportedFor: before.reportedFor }), this.#moment(pod))
        .clearReport;
      const undone = (this.#memories.get(pod.uid)?.reports?.undone ?? 0) + 1;
      if (wasRight) this.#remember(pod, { reports: { undone, at: now() } });
    }
  }

  notice(scope: Scope): void {
    const { object } = scope;
    if (!isPod(object)) return;
    if (object.startup) {
      const moment = this.#moment(object);
      const anchors = anchorsToRemember(scope as Scope<Pod>, moment);
      if (anchors ?? moment.fallbackAnchors) this.#remember(object, { anchors });
    }
    const { rewrite, clearReport } = markUpkeep(scope as Scope<Pod>, this.#moment(object));
    this.#queue.put(object, clearReport ? 0 : (rewrite?.at ?? NEVER) - this.#context.now());
  }

  #remember({ uid }: Pod, news: Memory): void {
    this.#memories.set(uid, { ...this.#memories.get(uid), ...news });
  }

  #moment(pod: Pod): Moment {
    const { now, startedAt } = this.#context;
    return { now: now(), watchingSince: startedAt, ...this.recall(pod) };
  }

  // One write a run: its watch event brings the pod back for the next.
  async #keepMarks(scope: Scope<Pod>): Promise<number | undefined> {
    const { client, signal, now } = this.#context;
    const pod = scope.object;
    const { rewrite, clearReport } = markUpkeep(scope, this.#moment(pod));
    if (clearReport) {
      const { namespace, name, uid, resourceVersion } = pod;
      const conditions = [{ type: DEADLINE_CONDITION, $patch: 'delete' }];
      const patch = { metadata: { uid, resourceVersion }, status: { conditions } };
      await client.patch(KINDS.Pod, { namespace, name, subresource: 'status' }, 'strategic', patch, { signal });
      return undefined;
    }
    if (!rewrite) return undefined;
    return rewrite.at > now() ? rewrite.at - now() : this.#marks.keep(pod, rewrite.annotations, pod.resourceVersion);
  }
}
