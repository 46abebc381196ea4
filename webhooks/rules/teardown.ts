import {
  awaitedRollout,
  hasCustomOwner,
  needsOwnerCheck,
  hasLiveOwner,
  judgeNewDependent,
  judgePodOfRollout,
  judgeUpdateOfDying,
} from '../../src/features/teardown/admission.js';
import { finalizerEdit } from '../../src/features/teardown/finalizers.js';
import { treeOf } from '../../src/features/teardown/teardown.js';
import { isPod } from '../../src/model/objects.js';
import type { Rule } from './rule.js';

/** While deletes are refused, taking the finalizer off is the way round. The next leader puts it back. */
export const stampFinalizers: Rule = (admission, { isLeaderless }) => {
  const edit = finalizerEdit(admission, admission.old);
  return edit?.addFinalizers && isLeaderless() ? {} : { edit };
};

/** Nothing would release a kind that we cannot watch. */
export const stampCustomParent: Rule = (admission, sources) =>
  sources.cache.follows(admission.object.kind) ? stampFinalizers(admission, sources) : {};

/** An operator may go on making children of any kind. Where a built-in parent is the owner, a user has made them. */
export const refuseDeletedCustomOwner: Rule = (admission, sources) =>
  hasCustomOwner(admission.object) ? refuseDeletedOwner(admission, sources) : {};

export const refuseDeletedOwner: Rule = (admission, { cache, live }) => {
  if (admission.old || hasLiveOwner(admission) || !needsOwnerCheck(admission)) return {};
  const { namespace, ownerReferences } = admission.object;
  const states = ownerReferences.map((each) => live.ownerState(namespace, each, cache.index.get(each.uid)));
  return Promise.all(states).then((found) => judgeNewDependent(ownerReferences, found));
};

export const refuseDeletedRollout: Rule = (admission, { cache, live }) => {
  const name = awaitedRollout(admission);
  if (!name) return {};
  return live.object('ReplicationController', admission.object.namespace, name).then((rollout) => {
    const owners = rollout ? [rollout, ...cache.scopeOf(rollout).owners] : [];
    return judgePodOfRollout({ ...admission, owners }, name, rollout);
  });
};

export const refuseReapply: Rule = (admission, { cache }) =>
  judgeUpdateOfDying(admission, () =>
    cache.hasListed('Pod') ? treeOf(admission, cache.index).filter(isPod).length : undefined,
  );
