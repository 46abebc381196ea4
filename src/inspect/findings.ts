import { isMirror, isPod, isTerminating, type KubeObject, namespaceOf, type Pod } from '../model/objects.js';
import type { RawObject } from '../model/raw.js';
import { resolve, type Scope } from '../model/scope.js';
import { type Lingering, lingeringHelper, lingeringIn, longInit, podlessJob } from './batch-findings.js';
import { finishedFindings } from './finished-findings.js';
import { keptPastItsEnd } from './kept-findings.js';
import { terminatingNamespace, unprofiled } from './namespace-findings.js';
import { unbound, unownedReplicaSet } from './owner-findings.js';
import { unserved, waitingParent } from './parent-findings.js';
import { abandoned, ghost, type Origin, originOf, orphaned, stuck, unreadRun } from './pod-findings.js';
import { scopeIn, type Sign, type Snapshot } from './snapshot.js';

/** What a scan notes of an object as it was read, since the cache's form lacks it. */
export interface Traces {
  readonly origin?: Origin;
  readonly lingering?: Lingering;
  /** Of a terminating Namespace. */
  readonly raw?: RawObject;
}

interface Row {
  readonly heading: string;
  /** Pipelines depend on what `scan --exit-code` fails on, so no row gains this. */
  readonly fails?: true;
  /** What it must read that takes further rights. */
  readonly needs?: 'events' | 'other kinds';
  /** An object is in one finding: one that `fails` if any fits, and of those that do or do not, one that is `first`. */
  readonly first?: true;
  readonly ifIgnored?: true;
  readonly find?: Finder;
}

type Finder<T extends KubeObject = KubeObject> = (
  scope: Scope<T>,
  snapshot: Snapshot,
  traces: Traces,
) => Sign | undefined;

const onPod =
  (find: Finder<Pod>): Finder =>
  (scope, ...rest) =>
    isPod(scope.object) && !isMirror(scope.object) ? find(scope as Scope<Pod>, ...rest) : undefined;

/** In the order in which they are printed. They hold whether or not a namespace has opted in. */
const TABLE = {
  stuck: { heading: 'Stuck pods', fails: true, find: onPod(stuck) },
  ghost: { heading: 'Ghost pods', fails: true, first: true, find: onPod(ghost) },
  orphaned: { heading: 'Orphaned pods', fails: true, first: true, find: onPod(orphaned) },
  abandoned: { heading: 'Abandoned pods', fails: true, first: true, find: onPod(abandoned) },
  waiting: { heading: 'Waiting parents', fails: true, ifIgnored: true, find: waitingParent },
  finalizer: { heading: 'Finalizers with no service', fails: true, first: true, ifIgnored: true, find: unserved },
  podless: { heading: 'Jobs that can create no pod', needs: 'events', find: podlessJob },
  init: { heading: 'Init containers that do not end', find: onPod(longInit) },
  helper: { heading: 'Jobs held up by a helper container', find: onPod(lingeringHelper) },
  terminating: { heading: 'Terminating namespaces', ifIgnored: true, find: terminatingNamespace },
  unowned: { heading: 'ReplicaSets orphaned from their Deployment', find: unownedReplicaSet },
  unbound: { heading: 'Objects whose owner never came', needs: 'other kinds', find: unbound },
  kept: { heading: 'Kept past their end', first: true, ifIgnored: true, find: keptPastItsEnd },
  unread: { heading: 'Scratch pods whose kubelet cannot be read', find: unreadRun },
  unprofiled: { heading: 'Namespaces that match a profile and do not have it', find: unprofiled },
  finished: { heading: 'Finished pods and Jobs' },
} satisfies Record<string, Row>;

export type Leak = keyof typeof TABLE;
export const FINDINGS: Readonly<Record<Leak, Row>> = TABLE;
export const LEAKS = Object.keys(TABLE) as Leak[];
export const FAILING_LEAKS = LEAKS.filter((leak) => FINDINGS[leak].fails);
const rankOf = (leak: Leak): number => (FINDINGS[leak].fails ? 0 : 2) + (FINDINGS[leak].first ? 0 : 1);
const BY_RANK = LEAKS.toSorted((a, b) => rankOf(a) - rankOf(b));

export interface Finding extends Sign {
  readonly leak: Leak;
  /** For a group, their parent or their Namespace. */
  readonly object: { readonly kind: string; readonly namespace: string; readonly name: string };
}

export function tracesOf(object: KubeObject, raw: RawObject): Traces {
  if (!isPod(object)) return object.kind === 'Namespace' && isTerminating(object) ? { raw } : {};
  return { origin: object.ownerReferences.length === 0 ? originOf(raw) : undefined, lingering: lingeringIn(raw) };
}

/** `traces` are by UID. */
export function findingsAmong(
  objects: KubeObject[],
  snapshot: Snapshot,
  traces: ReadonlyMap<string, Traces>,
): Finding[] {
  const findings: Finding[] = [];
  function isReported(object: KubeObject): boolean {
    const scope = scopeIn(snapshot, object);
    const isIgnored = resolve(scope, 'ignore').value !== 'false';
    return BY_RANK.some((leak) => {
      const { find, ifIgnored = !isIgnored } = FINDINGS[leak];
      const sign = ifIgnored && find?.(scope, snapshot, traces.get(object.uid) ?? {});
      return sign && findings.push({ leak, object: { ...object, namespace: namespaceOf(object) }, ...sign });
    });
  }
  const rest = objects.filter((object) => !isReported(object));
  return [...findings, ...finishedFindings(rest, snapshot)];
}
