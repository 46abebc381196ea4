import {
  judgeExclusiveChange,
  judgePhaseChange,
  judgeSelfWaiting,
} from '../src/features/one-at-a-time/one-at-a-time.js';
import { stampDeadline } from '../src/features/pending/deadline.js';
import { stampPeople } from '../src/features/people/stamps.js';
import { stampScratch } from '../src/features/scratch/scratch.js';
import { stampAdmitted } from '../src/features/teardown/admission.js';
import type { Admission } from '../src/model/admission.js';
import { isCustomParent, isParentKind } from '../src/model/kinds.js';
import { controllerOf, type Pod } from '../src/model/objects.js';
import { judgeKeys, judgeOptIn, warnOfUnnamedKind } from '../src/validation/keys.js';
import { refuseKeepForDuration } from '../src/validation/lifetimes.js';
import { stampCreator } from './rules/creations.js';
import { auditExclusive, claimDeployer, claimExclusive } from './rules/one-at-a-time.js';
import { bindNamedOwner, refuseCycle, stampGuessedOwner } from './rules/owners.js';
import { stampNamespace } from './rules/people.js';
import { judgeProfile, stampProfile } from './rules/profiles.js';
import { type Rule } from './rules/rule.js';
import { refuseAsleep, warnDeployer } from './rules/sleep.js';
import {
  refuseDeletedCustomOwner,
  refuseDeletedOwner,
  refuseDeletedRollout,
  refuseReapply,
  stampCustomParent,
  stampFinalizers,
} from './rules/teardown.js';
import { judgeLifetimes, keepSettings, tellFate, warnOfEarlierEnds } from './rules/ttl.js';
import { recordChanges, refuseBorrowedRights } from './rules/validation.js';

/** The rules behind one path, for each sort of object. They run in order, and the first denial ends the run. */
export interface Route {
  readonly name: 'mutate' | 'validate' | 'exclusive' | 'delete-right';
  /** For a route that fails closed: the denial, if a rule cannot answer. */
  readonly inDoubt?: string;
  readonly pods: readonly Rule<Pod>[];
  readonly newControlledPods?: readonly Rule<Pod>[];
  readonly parents?: readonly Rule[];
  readonly customParents?: readonly Rule[];
  /** Those that are named for lifetimes too. */
  readonly otherKinds?: readonly Rule[];
  readonly namespaces?: readonly Rule[];
  /** For a kind that is neither built in nor named. Our keys mean nothing on it today, and may tomorrow. */
  readonly unnamedKinds?: readonly Rule[];
}

const judgeNamespace: Rule = (admission, { cache }) => judgeOptIn(admission, cache.installation.namespace);
const KEY_RULES = [
  refuseKeepForDuration,
  judgeKeys,
  judgeLifetimes,
  refuseBorrowedRights,
  refuseCycle,
  warnOfEarlierEnds,
];
// Owners come first, because settings are inherited from them.
const POD_STAMPS = [bindNamedOwner, stampGuessedOwner, stampScratch, stampCreator, stampPeople, stampDeadline];

export const ROUTES: readonly Route[] = [
  {
    name: 'mutate',
    pods: [...POD_STAMPS, warnDeployer],
    // Such a pod is seldom validated, so whatever `validate` could say of it is said here.
    newControlledPods: [...POD_STAMPS, judgeKeys, refuseDeletedOwner, refuseAsleep, stampAdmitted],
    parents: [keepSettings, bindNamedOwner, stampScratch, stampCreator, stampPeople, stampFinalizers, warnDeployer],
    customParents: [bindNamedOwner, stampCreator, stampPeople, stampCustomParent, warnDeployer],
    otherKinds: [bindNamedOwner, stampGuessedOwner, stampPeople],
    namespaces: [stampProfile, stampNamespace],
  },
  {
    name: 'validate',
    // The claim comes last, so that a deployer that another rule denies takes none.
    pods: [
      judgeExclusiveChange,
      ...KEY_RULES,
      refuseDeletedOwner,
      refuseDeletedRollout,
      tellFate,
      auditExclusive,
      claimDeployer,
      recordChanges,
    ],
    parents: [
      refuseReapply,
      ...KEY_RULES,
      refuseDeletedOwner,
      refuseAsleep,
      judgePhaseChange,
      judgeSelfWaiting,
      tellFate,
      recordChanges,
    ],
    customParents: [...KEY_RULES, refuseDeletedOwner, tellFate, recordChanges],
    otherKinds: [...KEY_RULES, refuseDeletedCustomOwner, tellFate, recordChanges],
    namespaces: [judgeProfile, ...KEY_RULES, judgeNamespace, recordChanges],
    unnamedKinds: [refuseBorrowedRights, warnOfUnnamedKind, refuseDeletedCustomOwner],
  },
  { name: 'exclusive', inDoubt: 'cannot tell whether another pod holds this exclusive key', pods: [claimExclusive] },
  {
    name: 'delete-right',
    inDoubt: 'cannot tell whether you may delete this object',
    pods: [refuseBorrowedRights],
    parents: [refuseBorrowedRights],
    customParents: [refuseBorrowedRights],
    otherKinds: [refuseBorrowedRights],
    namespaces: [refuseBorrowedRights],
    unnamedKinds: [refuseBorrowedRights],
  },
];

export function rulesFor(route: Route, { object, old, resource }: Admission): readonly Rule[] {
  const { kind } = object;
  if (resource) return route.unnamedKinds ?? [];
  if (kind === 'Pod')
    return ((!old && controllerOf(object) && route.newControlledPods) || route.pods) as readonly Rule[];
  if (kind === 'Namespace') return route.namespaces ?? [];
  if (isCustomParent(kind)) return route.customParents ?? [];
  return (isParentKind(kind) ? route.parents : route.otherKinds) ?? [];
}
