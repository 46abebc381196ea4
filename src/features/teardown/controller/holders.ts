import { messageOf } from '../../../base/errors.js';
import { nameOf } from '../../../base/text.js';
import type { Context } from '../../../engine/context.js';
import type { FairLimiter } from '../../../kube/queue/fair-limiter.js';
import type { ObjectIndex } from '../../../model/object-index.js';
import type { OwnerReference } from '../../../model/objects.js';
import { describeOutdated, outdatedReference, type OwnerState } from '../../../model/references.js';
import type { Scope } from '../../../model/scope.js';
import { allLetGo, type Dependent, dependentsOf } from '../teardown.js';

export interface Holder extends Dependent {
  /** Why it is not known whether another owner keeps it. Until that is, it is neither deleted nor left behind. */
  readonly doubt?: string;
}

/** The dependents that go with the parent: not those that another live owner keeps. */
export async function holdersOf(
  { cache, live }: Context,
  requests: FairLimiter,
  scope: Scope,
  index: ObjectIndex,
): Promise<Holder[]> {
  const parent = scope.object;
  const dependents = dependentsOf(scope, index, cache.index);
  const othersOf = ({ dependent, ownerUid }: Dependent): OwnerReference[] =>
    dependent.ownerReferences.filter(({ uid }) => uid !== ownerUid);

  const states = new Map<string, OwnerState>();
  const doubts = new Map<string, string>();
  const others = new Map(dependents.flatMap(othersOf).map((owner) => [owner.uid, owner]));
  const reads = [...others.values()].map(async (owner) => {
    try {
      const read = (): Promise<OwnerState> => live.ownerState(parent.namespace, owner, cache.index.get(owner.uid));
      states.set(owner.uid, await requests.run(parent, read));
    } catch (error) {
      doubts.set(owner.uid, `The other owner ${nameOf(owner)} cannot be read: ${messageOf(error)}`);
    }
  });
  await Promise.all(reads);

  const held = dependents.flatMap((each) => {
    const owners = othersOf(each);
    if (!allLetGo(owners.flatMap(({ uid }) => states.get(uid) ?? []))) return [];
    return { ...each, doubt: owners.map(({ uid }) => doubts.get(uid)).find(Boolean) };
  });
  // Of any kind: once the parent has gone, the garbage collector would take it.
  const moving = new Set(
    [...index.dependentsOf(parent.uid)].filter((each) => outdatedReference(each)?.uid === parent.uid),
  );
  return [
    ...held.filter(({ dependent }) => !moving.has(dependent)),
    ...[...moving].map((dependent) => ({
      dependent,
      ownerUid: parent.uid,
      doubt: describeOutdated(dependent),
    })),
  ];
}
