import type { Context } from '../../../engine/context.js';
import { ObjectMemory } from '../../../engine/per-object.js';
import { SharedReads } from '../../../kube/queue/shared-reads.js';
import { CHILD_KIND, isCustomParent, type Kind, kindsWith, PARENT_KINDS } from '../../../model/kinds.js';
import { FOREGROUND } from '../../../model/names.js';
import type { ObjectIndex } from '../../../model/object-index.js';
import { isParent, isTerminating, type Parent, type KubeObject } from '../../../model/objects.js';
import { createsEndAt } from '../teardown.js';

/** While many parents in a namespace are asking, its lists are spaced out by their length. */
const REST_MS_PER_OBJECT = 1;

/**
 * A create that admission let through may still be in flight. This knows from when none can be, and makes the live
 * list that a release rests on.
 */
export class InFlightCreates {
  readonly #context: Context;
  readonly #lists: SharedReads<Kind, ObjectIndex>;
  /** Parents that we released after a list, until they vanish. */
  readonly #passed = new Set<string>();
  readonly #childLostAt: ObjectMemory<number>;

  constructor(context: Context) {
    this.#context = context;
    this.#childLostAt = new ObjectMemory(context);
    this.#lists = new SharedReads(
      (namespace, kinds) => context.live.contentsOf(namespace, kinds),
      ({ size }) => size * REST_MS_PER_OBJECT,
    );
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const { cache, now } = this.#context;
    // Under Foreground deletion a child can come and go before a lagging watch shows it at all.
    if (after && isParent(after) && isTerminating(after) && after.finalizers.includes(FOREGROUND)) {
      this.#childLostAt.set(after.uid, now());
    }
    if (after || !before || !isParent(before)) return;
    if (this.#passed.delete(before.uid)) return;
    for (const { uid } of before.ownerReferences) {
      const owner = cache.index.get(uid);
      if (owner && isParent(owner)) this.#childLostAt.set(uid, now());
    }
  }

  opensAt(parent: Parent, dueSince: number): number {
    const { startedAt, tuning } = this.#context;
    // We cannot know what vanished just before this term began.
    const childLostAt = this.#childLostAt.get(parent.uid) ?? startedAt;
    return createsEndAt(parent, { dueSince, childLostAt, settleMs: tuning.settleMs });
  }

  list({ namespace, kind }: Parent): Promise<ObjectIndex> {
    if (isCustomParent(kind)) {
      // Its operator may make any kind. One that cannot be listed would fail the list for all who share it.
      const kinds = [...PARENT_KINDS, ...kindsWith('parent')].filter((each) => this.#context.cache.follows(each));
      return this.#lists.read(namespace, ['Pod', ...kinds]);
    }
    const childKind = CHILD_KIND[kind];
    return this.#lists.read(namespace, childKind ? ['Pod', childKind] : ['Pod']);
  }

  pass({ uid }: Parent): void {
    if (this.#context.cache.index.get(uid)) this.#passed.add(uid);
  }
}
