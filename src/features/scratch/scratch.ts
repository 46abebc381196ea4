import { formatDuration, NEVER } from '../../base/duration.js';
import { commandLine } from '../../base/text.js';
import { type Admission, type Verdict, warn } from '../../model/admission.js';
import { LABELS, MARKS } from '../../model/names.js';
import { isPod, keepCommand, type Pod } from '../../model/objects.js';
import { willIn } from '../../model/plan-text.js';
import type { RawPod } from '../../model/raw.js';
import { isManaged, resolve, type Scope } from '../../model/scope.js';
import { detachedTtlOf, isOldRun, isRun } from './runs.js';

/** Kubernetes' random suffixes have no vowels, so somebody's own `debugger-agent` is not taken for one. */
const DEBUG_CONTAINER = /^debugger-[bcdfghjklmnpqrstvwxz24-9]{5}$/;

/** Before 1.34, kubectl gives a node's debugger no label: only a name made of the node's. */
const NODE_DEBUGGER = /^node-debugger-(.+)-[bcdfghjklmnpqrstvwxz24-9]{5}$/;

const UNUSED = { annotations: { [MARKS.lastUsed]: undefined, [MARKS.detachedSince]: undefined } };

/** The throw-away command that made this pod, if its traces show one. `--rm` itself never reaches the API server. */
export function scratchKindOf(
  { metadata, spec }: RawPod,
  fieldManager: string | undefined,
): 'run' | 'debug' | undefined {
  const containers = spec?.containers ?? [];
  if (fieldManager === 'kubectl-run') return containers.some(({ stdin }) => stdin) ? 'run' : undefined;
  // The debug commands name no field manager. With one, this is somebody's manifest that looks like their pods.
  if (fieldManager !== undefined && fieldManager !== 'kubectl-debug') return undefined;
  const debuggedNode = NODE_DEBUGGER.exec(metadata?.name ?? '')?.[1];
  const debugging =
    metadata?.labels?.['app.kubernetes.io/managed-by'] === 'kubectl-debug' ||
    metadata?.annotations?.['debug.openshift.io/source-container'] !== undefined ||
    (spec?.restartPolicy === 'Never' && debuggedNode !== undefined && debuggedNode === spec.nodeName) ||
    containers.some(({ name }) => DEBUG_CONTAINER.test(name));
  return debugging ? 'debug' : undefined;
}

/** Labels a new throw-away pod or parent, and discards the marks that it has copied from another. */
export function stampScratch(admission: Admission): Verdict {
  const { object, old } = admission;
  if (old) return {};
  if (object.ownerReferences.length > 0) {
    return Object.keys(UNUSED.annotations).some((key) => object.annotations?.[key]) ? { edit: UNUSED } : {};
  }
  const label = object.labels?.[LABELS.scratch] ?? (isManaged(admission) ? labelFor(admission) : undefined);
  return { edit: { ...UNUSED, labels: { [LABELS.scratch]: label } } };
}

function labelFor(admission: Admission): string | undefined {
  const { object, raw, fieldManager } = admission;
  if (isOldRun(admission) && detachedTtlOf(admission) < NEVER) return 'run';
  return isPod(object) ? scratchKindOf(raw, fieldManager) : undefined;
}

/** Warns once, when an object becomes a run. The line names it, and a generated name exists only at validation. */
export function warnOfScratch(
  admission: Admission,
  stage: 'mutate' | 'validate',
  finishedTtlOf: (scope: Scope<Pod>) => number,
): Verdict {
  const { object, old, raw } = admission;
  const dueAt = !old && !raw.metadata?.generateName ? 'mutate' : 'validate';
  if (stage !== dueAt || !isRun(admission) || (old && isRun({ ...admission, object: old }))) return {};
  const message = describeScratch(admission, isPod(object) ? finishedTtlOf({ ...admission, object }) : NEVER);
  return message ? warn(message) : {};
}

/** The one line that a run's creator gets. It holds no clock time, so a second pass repeats it exactly. */
export function describeScratch(scope: Scope, finishedTtl: number): string | undefined {
  const { object, mode } = scope;
  if (!isRun(scope) || !isManaged(scope)) return undefined;
  const [ttl, detachedTtl] = [resolve(scope, 'scratch-ttl').value ?? NEVER, detachedTtlOf(scope)];
  const times = [
    detachedTtl < NEVER && `${formatDuration(detachedTtl)} after its last client leaves`,
    finishedTtl < NEVER && `${formatDuration(finishedTtl)} after it ends`,
    ttl < NEVER && `${formatDuration(ttl)} after its creation or last attach, exec or port-forward`,
  ].filter(Boolean);
  if (times.length === 0) return undefined;
  const keep = commandLine(...keepCommand(object));
  return `this scratch ${object.kind.toLowerCase()} ${willIn(mode)} be deleted ${times.join(', or ')}. To keep it: ${keep}`;
}
