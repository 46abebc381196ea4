import { isDeepStrictEqual } from 'node:util';
import type { Operation } from 'fast-json-patch';
import { count, nameOf } from '../../base/text.js';
import { formatTime, timeOf } from '../../base/time.js';
import { type Admission, deny, firstPassAt, type Verdict, warn } from '../../model/admission.js';
import { CHILD_KIND, isCustomParent, isParentKind, ownerKindOf } from '../../model/kinds.js';
import type { MetadataEdit } from '../../model/metadata-edit.js';
import { FOREIGN_ANNOTATIONS, FOREIGN_LABELS, isOurKey, MARKS, NAME } from '../../model/names.js';
import {
  controllerOf,
  isReadyForTeardown,
  hasOurFinalizer,
  type OwnerReference,
  type Strings,
  type KubeObject,
} from '../../model/objects.js';
import { isObjectName } from '../../model/owner-name.js';
import { ownsAnnotation, type RawObject } from '../../model/raw.js';
import { type OwnerState, referenceTo, stateOf } from '../../model/references.js';
import { isManaged, type Scope, wantsTeardown } from '../../model/scope.js';
import { allLetGo } from './teardown.js';

/** Each owner may cost a live read, and a review can name a hundred thousand. */
const MAX_OWNERS = 16;

/** One live owner is enough, and nearly every pod's is in the cache. */
export function hasLiveOwner({ owners: [owner] }: Scope): boolean {
  return owner !== undefined && !isReadyForTeardown(owner);
}

/** The check has a say only over objects whose owners are all of a parent kind. */
export function needsOwnerCheck(scope: Scope): boolean {
  const references = scope.object.ownerReferences;
  if (references.length > MAX_OWNERS) return false;
  return (
    references.length > 0 && references.every((each) => isParentKind(ownerKindOf(each) ?? '')) && wantsTeardown(scope)
  );
}

export function hasCustomOwner({ ownerReferences }: KubeObject): boolean {
  return ownerReferences.some((each) => isCustomParent(ownerKindOf(each) ?? ''));
}

/** A new dependent of dying parents would outlive them. */
export function judgeNewDependent(
  references: readonly Pick<OwnerReference, 'kind' | 'name'>[],
  states: readonly OwnerState[],
): Verdict {
  if (!allLetGo(states)) return {};
  const fates = references.map(
    (each, at) => `${nameOf(each)} ${states[at] === 'gone' ? 'no longer exists' : 'is being deleted'}`,
  );
  return deny(`its owner ${fates.join(' and ')}, so nothing new may be created for it`);
}

/** The rollout of a new pod that OpenShift ties to it only later, as it does a hook. */
export function awaitedRollout({ object, old }: Admission): string | undefined {
  const name = object.labels?.[FOREIGN_LABELS.deployerFor];
  return name && !old && object.ownerReferences.length === 0 && isObjectName(name) ? name : undefined;
}

/** `rollout` is what a live read found under that name. */
export function judgePodOfRollout(admission: Admission, name: string, rollout: KubeObject | undefined): Verdict {
  // Without the mark of a hook, a label that names nothing may be anybody's.
  if (!rollout && admission.object.labels?.[FOREIGN_LABELS.hookType] === undefined) return {};
  if (!wantsTeardown(admission)) return {};
  const state = rollout ? stateOf(referenceTo(rollout), rollout) : 'gone';
  return judgeNewDependent([{ kind: 'ReplicationController', name }], [state]);
}

/** Says when a controller's new pod was checked. While that is only just now, the API server spares it a second call. */
export function stampAdmitted(admission: Admission): Verdict {
  const { object, now } = admission;
  if (!isManaged(admission)) return {};
  const at = firstPassAt(timeOf(object.annotations?.[MARKS.admitted]), now);
  return { edit: { annotations: { [MARKS.admitted]: formatTime(at) } } };
}

const HELM_SUFFIX = ' (still terminating)';

/** Re-applying a dying parent would report success and leave nothing, so it is denied even when it changes nothing. */
export function judgeUpdateOfDying(admission: Admission, countPods: () => number | undefined): Verdict {
  const { old, raw, rawOld, fieldManager, dryRun } = admission;
  if (!old || !rawOld || !isReadyForTeardown(old) || !hasOurFinalizer(old) || fieldManager === NAME) return {};
  // Nobody applies a Deployment's ReplicaSet, and its controller cannot report that it has stopped until it may write.
  if (Object.hasOwn(CHILD_KIND, controllerOf(old)?.kind ?? '')) return {};

  const [before, after] = [partsOf(rawOld), partsOf(raw)];
  if (isDeepStrictEqual(before.content, after.content) && !isDeepStrictEqual(before.links, after.links)) return {};

  const pods = countPods();
  const wait = `kubectl wait --for=delete -n ${old.namespace} ${nameOf(old)}`;
  const message = `${nameOf(old)} is still terminating, waiting for ${pods === undefined ? 'its pods' : count(pods, 'pod')}. What is applied now would go with it; try again after: ${wait}`;
  return dryRun ? warn(message) : deny(message);
}

/** Helm 3 and client-side apply send no write for an unchanged object. These changes make them send one, or stop. */
export function spoilReapply({ annotations }: KubeObject): MetadataEdit {
  const release = annotations?.[FOREIGN_ANNOTATIONS.helmRelease];
  return {
    annotations: {
      [FOREIGN_ANNOTATIONS.lastApplied]: undefined,
      [FOREIGN_ANNOTATIONS.helmRelease]: !release || release.endsWith(HELM_SUFFIX) ? release : release + HELM_SUFFIX,
    },
  };
}

/**
 * Makes the annotation that we changed nobody's field. While it is ours, a server-side apply ends in a conflict with
 * us, and never gets as far as the denial that says why.
 */
export function disownSpoiled({ metadata }: RawObject): Operation[] {
  const entries = metadata?.managedFields ?? [];
  const at = entries.findIndex(
    (entry) => entry.manager === NAME && ownsAnnotation(entry, FOREIGN_ANNOTATIONS.helmRelease),
  );
  if (at < 0) return [];
  const path = `/metadata/managedFields/${at}`;
  return [
    { op: 'test', path: `${path}/manager`, value: NAME },
    { op: 'remove', path },
  ];
}

/** `links` may change on a dying parent; `content` may not. The server's own bookkeeping is neither. */
function partsOf({ metadata = {}, ...body }: RawObject): { content: unknown; links: unknown } {
  const { finalizers = [], ownerReferences = [], labels, annotations } = metadata;
  const only = (entries: Strings | undefined, ours: boolean): Strings =>
    Object.fromEntries(Object.entries(entries ?? {}).filter(([key]) => isOurKey(key) === ours));
  return {
    content: [body, only(labels, false), only(annotations, false)],
    links: [finalizers, ownerReferences, only(labels, true), only(annotations, true)],
  };
}
