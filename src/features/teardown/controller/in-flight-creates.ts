import { SECOND } from '../../../base/duration.js';
import type { Context } from '../../../engine/context.js';
import { ObjectMemory } from '../../../engine/per-object.js';
import { SharedReads } from '../../../kube/queue/shared-reads.js';
import { CHILD_KIND, isCustomParent, type Kind, kindsWith, PARENT_KINDS } from '../../../model/kinds.js';
import { FOREGROUND } from '../../../model/names.js';
import type { ObjectIndex } from '../../../model/object-index.js';
import { isParent, isReadyForTeardown, isTerminating, type Parent, type KubeObject } from '../../../model/objects.js';
import type { Scope } from '../../../model/scope.js';
import { createsEndAt, dependentsOf } from '../teardown.js';

/** While many parents in a namespace are asking, its lists are spaced out by their length. */
const REST_MS_PER_OBJECT = 1;
/** A list of its own could be this old too by the time that it is read. */
const LIST_STAYS_GOOD_MS = SECOND;

/** What a child's list showed of its owner's dependents, less those that we have released and seen go since. */
interface Rest {
  readonly listedAt: number;
  readonly uids: Set<string>;
}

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
  readonly #rests: ObjectMemory<Rest>;

  constructor(context: Context) {
    this.#context = context;
    this.#childLostAt = new ObjectMemory(context);
    this.#rests = new ObjectMemory(context);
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
    const wasPassed = this.#passed.delete(before.uid);
    for (const { uid } of before.ownerReferences) {
      const owner = cache.index.get(uid);
      if (wasPassed) this.#rests.get(uid)?.uids.delete(before.uid);
      else if (owner && isParent(owner)) this.#childLostAt.set(uid, now());
    }
  }

  opensAt(parent: Parent, dueSince: number): number {
    const { startedAt, tuning } = this.#context;
    // We cannot know what vanished just before this term began.
    const childLostAt = this.#childLostAt.get(parent.uid) ?? startedAt;
    return createsEndAt(parent, { dueSince, childLostAt, settleMs: tuning.settleMs });
  }

  /** Whether the list that a child's release rested on is final for this parent too, so that it needs none of its own. */
  isKnownEmpty({ uid }: Parent, opensAt: number): boolean {
    const rest = this.#rests.get(uid);
    return rest?.uids.size === 0 && rest.listedAt >= Math.max(opensAt, this.#context.now() - LIST_STAYS_GOOD_MS);
  }

  async list({ object: parent, owners: [owner] }: Scope<Parent>): Promise<ObjectIndex> {
    const { cache, now } = this.#context;
    const listedAt = now();
    const isOwnersToo = owner && isParent(owner) && CHILD_KIND[owner.kind] === parent.kind && isReadyForTeardown(owner);
    if (!isOwnersToo || this.opensAt(owner, listedAt) > listedAt) return this.#listFor(parent);
    const index = await this.#listFor(owner);
    const uids = new Set(dependentsOf({ object: owner }, index, cache.index).map(({ dependent }) => dependent.uid));
    this.#rests.set(owner.uid, { listedAt, uids });
    return index;
  }

  pass({ uid }: Parent): void {
    if (this.#context.cache.index.get(uid)) this.#passed.add(uid);
  }

  #listFor({ namespace, kind }: Parent): Promise<ObjectIndex> {
    if (isCustomParent(kind)) {
      // Its operator may make any kind. One that cannot be listed would fail the list for all who share it.
      const kinds = [...PARENT_KINDS, ...kindsWith('parent')].filter((each) => this.#context.cache.follows(each));
      return this.#lists.read(namespace, ['Pod', ...kinds]);
    }
    const childKind = CHILD_KIND[kind];
    return this.#lists.read(namespace, childKind ? ['Pod', childKind] : ['Pod']);
  }
}
