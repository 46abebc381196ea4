import type { Context, Reconciler } from '../../engine/context.js';
import { MarkKeeper, pauseAfter } from '../../engine/mark-keeper.js';
import { editVersion } from '../../kube/edit-metadata.js';
import { WorkQueue } from '../../kube/queue/work-queue.js';
import { KINDS } from '../../model/kinds.js';
import { DEADLINE_CONDITION } from '../../model/names.js';
import { isPod, type Pod, type KubeObject } from '../../model/objects.js';
import type { Anchors, Moment } from '../../model/plan.js';
import { anchorsToRemember, markUpkeep, type MarkUpkeep } from './mark-upkeep.js';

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
  readonly #queue: WorkQueue;
  readonly #marks: MarkKeeper;
  readonly #memories = new Map<string, Memory>();

  constructor(context: Context) {
    this.#context = context;
    this.#marks = new MarkKeeper(context, (pod, edit) => editVersion(context, pod, edit));
    this.#queue = new WorkQueue({
      ...context,
      name: 'deadlines',
      concurrency: 8,
      handle: (uid) => this.#keepMarks(uid),
    });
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
    if (!pod) this.#queue.cancel(before.uid);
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

  notice(object: KubeObject): void {
    if (!isPod(object)) return;
    if (object.startup) {
      const moment = this.#moment(object);
      const anchors = anchorsToRemember(this.#context.cache.scopeOf(object), moment);
      if (anchors ?? moment.fallbackAnchors) this.#remember(object, { anchors });
    }
    const { rewrite, clearReport } = this.#upkeep(object);
    if (clearReport) this.#queue.add(object.namespace, object.uid);
    else if (rewrite) this.#queue.add(object.namespace, object.uid, rewrite.at - this.#context.now());
    else this.#queue.cancel(object.uid);
  }

  #remember({ uid }: Pod, news: Memory): void {
    this.#memories.set(uid, { ...this.#memories.get(uid), ...news });
  }

  #moment(pod: Pod): Moment {
    const { now, startedAt } = this.#context;
    return { now: now(), watchingSince: startedAt, ...this.recall(pod) };
  }

  #upkeep(pod: Pod): MarkUpkeep {
    return markUpkeep(this.#context.cache.scopeOf(pod), this.#moment(pod));
  }

  // One write a run: its watch event brings the pod back for the next.
  async #keepMarks(uid: string): Promise<number | undefined> {
    const { cache, client, signal, now } = this.#context;
    const pod = cache.index.get(uid) as Pod | undefined;
    if (!pod) return undefined;
    const { rewrite, clearReport } = this.#upkeep(pod);
    if (clearReport) {
      const { namespace, name, resourceVersion } = pod;
      const conditions = [{ type: DEADLINE_CONDITION, $patch: 'delete' }];
      const patch = { metadata: { uid, resourceVersion }, status: { conditions } };
      await client.patch(KINDS.Pod, { namespace, name, subresource: 'status' }, 'strategic', patch, { signal });
      return undefined;
    }
    if (!rewrite) return undefined;
    return rewrite.at > now() ? rewrite.at - now() : this.#marks.keep(pod, { annotations: rewrite.annotations });
  }
}
