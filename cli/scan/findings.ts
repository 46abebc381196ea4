import {
  helperFinding,
  type Lingering,
  lingeringIn,
  longInitFinding,
  podlessFinding,
} from '../../src/inspect/batch-findings.js';
import { finishedFindings } from '../../src/inspect/finished-findings.js';
import { keptFinding } from '../../src/inspect/kept-findings.js';
import { terminatingFinding } from '../../src/inspect/namespace-findings.js';
import { unownedFinding, unboundFinding } from '../../src/inspect/owner-findings.js';
import { findingForParent, findingForStray, type Refusals } from '../../src/inspect/parent-findings.js';
import { findingFor } from '../../src/inspect/pod-findings.js';
import { type Finding, scopeIn, type Snapshot } from '../../src/inspect/snapshot.js';
import { hasOurFinalizer, isParent, isPod, isTerminating, type KubeObject } from '../../src/model/objects.js';
import type { RawObject } from '../../src/model/raw.js';
import { resolve } from '../../src/model/scope.js';
import type { Reading } from '../shared/reading.js';

/** What only a scan needs of the objects as they were read, by UID. */
export class Details {
  readonly lingering = new Map<string, Lingering>();
  readonly terminatingNamespaces = new Map<string, RawObject>();

  readonly note = (object: KubeObject, raw: RawObject): void => {
    const lingering = isPod(object) && lingeringIn(raw);
    if (lingering) this.lingering.set(object.uid, lingering);
    if (object.kind === 'Namespace' && isTerminating(object)) this.terminatingNamespaces.set(object.uid, raw);
  };
}

interface Evidence {
  readonly origins: Reading['origins'];
  readonly details: Details;
  readonly refusals: Refusals;
}

/** An object is in one finding at most. */
export function findingsAmong(objects: readonly KubeObject[], snapshot: Snapshot, evidence: Evidence): Finding[] {
  const findings: Finding[] = [];
  const rest: KubeObject[] = [];
  for (const object of objects) {
    const finding = leakOf(object, snapshot, evidence) ?? adviceOn(object, snapshot, evidence);
    if (finding) findings.push(finding);
    else rest.push(object);
  }
  return [...findings, ...finishedFindings(rest, snapshot)];
}

function leakOf(object: KubeObject, snapshot: Snapshot, { origins, refusals }: Evidence): Finding | undefined {
  if (isPod(object)) return findingFor(object, origins.get(object.uid), snapshot);
  return isParent(object)
    ? findingForParent(object, snapshot, refusals)
    : hasOurFinalizer(object)
      ? findingForStray(object, snapshot)
      : undefined;
}

function adviceOn(object: KubeObject, snapshot: Snapshot, { details }: Evidence): Finding | undefined {
  const raw = details.terminatingNamespaces.get(object.uid);
  if (raw) return terminatingFinding(object, raw, snapshot);
  const scope = scopeIn(snapshot, object);
  const kept = keptFinding(scope, snapshot);
  if (kept || resolve(scope, 'ignore').value !== 'false') return kept;
  const own = isPod(object)
    ? (longInitFinding({ ...scope, object }, snapshot) ??
      helperFinding(object, details.lingering.get(object.uid), snapshot))
    : (podlessFinding(scope, snapshot) ?? unownedFinding(scope, snapshot));
  return own ?? unboundFinding(scope, snapshot);
}
