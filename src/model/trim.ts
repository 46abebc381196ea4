import type { V1Node } from '@kubernetes/client-node';
import { timeOf } from '../base/time.js';
import { jobFacts } from './jobs.js';
import { isCustomParent, isParentKind, type Kind, type ParentKind } from './kinds.js';
import { FOREIGN_ANNOTATIONS, FOREIGN_LABELS, isOurKey, LABELS, MARKS, NAME } from './names.js';
import { needsOf } from './needs.js';
import type { KubeObject, Node, Parent, Pod, Strings } from './objects.js';
import { provenanceOf } from './provenance.js';
import { ownsAnnotation, type RawMetadata, type RawObject, type RawParent, type Wire } from './raw.js';
import { statefulSetFacts } from './stateful-sets.js';
import { podOf } from './trim-pod.js';

const FOREIGN_KEYS = new Set<string>([...Object.values(FOREIGN_LABELS), ...Object.values(FOREIGN_ANNOTATIONS)]);
/** These are given their pod template's labels. */
const TAKE_POD_LABELS = ['Job', 'ReplicationController', 'ReplicaSet'];
/** These marks count only as our field manager's. */
const OURS_ONLY: readonly string[] = [MARKS.terms, MARKS.expires, MARKS.asleep];
const NO_ENTRIES: Strings = Object.freeze({});
const NONE: readonly never[] = Object.freeze([]);

/** Reduces an object, whole or metadata only, to what the decisions read. */
export function trim(kind: 'Pod', raw: RawObject): Pod;
export function trim(kind: 'Node', raw: RawObject): Node;
export function trim(kind: ParentKind, raw: RawObject): Parent;
export function trim(kind: Kind, raw: RawObject): KubeObject;
export function trim(kind: Kind, raw: RawObject): KubeObject {
  const metadata = raw.metadata ?? {};
  const common: KubeObject = {
    kind,
    namespace: metadata.namespace ?? '',
    name: metadata.name ?? '',
    uid: metadata.uid ?? '',
    resourceVersion: metadata.resourceVersion ?? '',
    createdAt: timeOf(metadata.creationTimestamp),
    deletedAt: timeOf(metadata.deletionTimestamp),
    provenance: provenanceOf(kind, raw),
    needs: needsOf(kind, raw),
    labels: keysWeRead(metadata.labels),
    annotations: withoutCopiedMarks(keysWeRead(metadata.annotations), metadata),
    finalizers: metadata.finalizers ?? NONE,
    ownerReferences: metadata.ownerReferences ?? NONE,
  };
  if (kind === 'Pod') return podOf(common, raw);
  if (kind === 'Node') return Object.assign(common, nodeFacts(raw));
  if (kind === 'Job') Object.assign(common, jobFacts(raw));
  if (kind === 'StatefulSet') Object.assign(common, statefulSetFacts(raw));
  // What a custom parent's status means is its operator's business.
  return isParentKind(kind)
    ? Object.assign(common, parentFacts(kind, isCustomParent(kind) ? { metadata } : raw))
    : common;
}

function keysWeRead(entries: Strings | undefined): Strings | undefined {
  if (!entries) return undefined;
  let kept: Record<string, string> | undefined;
  for (const key in entries) {
    if (!isOurKey(key) && !FOREIGN_KEYS.has(key)) continue;
    // It holds a whole manifest, and only its presence matters.
    (kept ??= {})[key] = key === FOREIGN_ANNOTATIONS.lastApplied ? '' : (entries[key] ?? '');
  }
  return kept ?? NO_ENTRIES;
}

/** A copy, an undo or an edit makes a mark another manager's field. Then it is not what we last wrote. */
function withoutCopiedMarks(annotations: Strings | undefined, { managedFields }: RawMetadata): Strings | undefined {
  if (!annotations || !OURS_ONLY.some((key) => key in annotations)) return annotations;
  const text = annotations[MARKS.terms];
  // Nothing tells who wrote it, so it loses its signature: the commands still read it, and no leader relies on it.
  if (!managedFields?.length) return text ? { ...annotations, [MARKS.terms]: text.replace(/ .*/s, '') } : annotations;
  const isCopied = (key: string): boolean =>
    OURS_ONLY.includes(key) && !managedFields.some((entry) => entry.manager === NAME && ownsAnnotation(entry, key));
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => !isCopied(key)));
}

function parentFacts(kind: ParentKind, { metadata, spec, status }: RawParent): Omit<Parent, keyof KubeObject> {
  // A DeploymentConfig may be a custom resource with no schema, and one that made us throw would stop its whole watch.
  const conditions = Array.isArray(status?.conditions) ? status.conditions.filter(Boolean) : [];
  const observed = typeof status?.observedGeneration === 'number' ? status.observedGeneration : 0;
  const containers = spec?.template?.spec?.containers;
  return {
    stdin: Array.isArray(containers) && containers.filter(Boolean).some(({ stdin }) => stdin),
    isScaledToZero: spec?.replicas === 0,
    observed: observed >= (metadata?.generation ?? Infinity),
    finished: conditions.some(({ type, status }) => (type === 'Complete' || type === 'Failed') && status === 'True'),
    copiesScratchLabel:
      TAKE_POD_LABELS.includes(kind) && spec?.template?.metadata?.labels?.[LABELS.scratch] !== undefined,
  };
}

function nodeFacts({ status }: Wire<V1Node>): Omit<Node, keyof KubeObject> {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return {
    reporting: ready !== undefined && ready.status !== 'Unknown',
    changedAt: timeOf(ready?.lastTransitionTime) ?? 0,
  };
}
