import { formatAge } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { describeWait, stopWaiting } from '../features/teardown/messages.js';
import { freeCommand } from '../features/teardown/outage.js';
import { teardownStepOf, treeOf } from '../features/teardown/teardown.js';
import { CHILD_KIND, KINDS, pluralOf } from '../model/kinds.js';
import { FINALIZER, FOREGROUND, NAME, ORPHAN } from '../model/names.js';
import { controllerOf, hasOurFinalizer, isTerminating, kubectl, type KubeObject } from '../model/objects.js';
import { type Finding, scopeIn, type Snapshot } from './snapshot.js';

/** The message of the latest `ReleaseRefused` Event, by the UID of its object. */
export type Refusals = ReadonlyMap<string, string>;

export function findingForParent(parent: KubeObject, snapshot: Snapshot, refusals: Refusals): Finding | undefined {
  if (hasOurFinalizer(parent) && snapshot.service === 'absent') {
    const effect = isTerminating(parent) ? 'it is stuck terminating' : 'it cannot be deleted';
    const [state, command] = snapshot.isInstalled
      ? ['is down. Start the service again, or free it', freeCommand(parent)]
      : ['is not installed', ['tether', 'uninstall', '-n', snapshot.installation.namespace]];
    return { leak: 'finalizer', object: parent, why: `${effect}: it has our finalizer, and ${NAME} ${state}`, command };
  }
  return waitingFinding(parent, snapshot, refusals);
}

/** For an object that has our finalizer, though its kind is no parent. */
export function findingForStray(object: KubeObject, snapshot: Snapshot): Finding | undefined {
  if (snapshot.service === 'absent') return findingForParent(object, snapshot, new Map());
  // Without the Lease it is not known which kinds are parents.
  if (snapshot.service === 'unknown') return undefined;
  const why = `it has our finalizer, and ${pluralOf(KINDS[object.kind])} is not among the service's --parent-kinds`;
  return { leak: 'finalizer', object, why, command: freeCommand(object) };
}

/** For a terminating parent, unless a terminating controller above it tells the same story. */
export function waitingFinding(parent: KubeObject, snapshot: Snapshot, refusals: Refusals): Finding | undefined {
  const controller = snapshot.index.get(controllerOf(parent)?.uid ?? '');
  if (!isTerminating(parent) || (controller && isTerminating(controller))) return undefined;
  const { text, command } = waitOf(parent, snapshot, refusals);
  const why = `deleted ${formatAge(snapshot.now - (parent.deletedAt ?? 0))} ago. ${text}`;
  return { leak: 'waiting', object: parent, why, command };
}

interface Wait {
  readonly text: string;
  readonly command: string[];
  /** Otherwise the command shows more. */
  readonly endsWait?: boolean;
}

/** What keeps a terminating parent. */
export function waitOf(parent: KubeObject, snapshot: Snapshot, refusals: Refusals): Wait {
  const describe = kubectl(parent, 'describe', nameOf(parent));
  const refusal = refusals.get(parent.uid);
  if (refusal && hasOurFinalizer(parent)) return { text: refusal, command: describe };

  const others = parent.finalizers.filter((name) => ![FINALIZER, FOREGROUND, ORPHAN].includes(name));
  if (others.length > 0) return { text: `It is held by the finalizer ${others.join(', ')}.`, command: describe };
  if (!hasOurFinalizer(parent)) {
    return { text: `It waits for the garbage collector (${parent.finalizers.join(', ')}).`, command: describe };
  }
  if (snapshot.service === 'absent') {
    return { text: `It waits for ${NAME}, which is not running.`, command: freeCommand(parent), endsWait: true };
  }

  const scope = scopeIn(snapshot, parent);
  const next = teardownStepOf(scope);
  if (scope.namespace && next.step === 'let-go') {
    return { text: `It is about to be released, because ${next.because}.`, command: ['tether', 'status'] };
  }
  const below = (['Pod', CHILD_KIND[parent.kind] ?? 'Pod'] as const).every((kind) =>
    snapshot.hasAll(kind, parent.namespace),
  );
  const text = below
    ? describeWait(parent, treeOf(scope, snapshot.index), snapshot.index, snapshot.now, snapshot.hasAll('Node', ''))
    : 'It waits for its pods, which could not be read.';
  return { text, command: stopWaiting(parent), endsWait: true };
}
