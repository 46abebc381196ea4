import { formatAge } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { describeWait, stopWaiting } from '../features/teardown/messages.js';
import { freeCommand } from '../features/teardown/outage.js';
import { teardownStepOf, treeOf } from '../features/teardown/teardown.js';
import { CHILD_KIND, KINDS, pluralOf } from '../model/kinds.js';
import { FINALIZER, FOREGROUND, NAME, ORPHAN } from '../model/names.js';
import {
  controllerOf,
  hasOurFinalizer,
  isParent,
  isPod,
  isTerminating,
  kubectl,
  type KubeObject,
} from '../model/objects.js';
import type { Scope } from '../model/scope.js';
import { scopeIn, type Sign, type Snapshot } from './snapshot.js';

export function refusalOf(parent: KubeObject, snapshot: Snapshot): string | undefined {
  return snapshot.eventsOf?.(parent)?.findLast(({ reason }) => reason === 'ReleaseRefused')?.message;
}

/** Our finalizer, where no service would take it off. */
export function unserved({ object }: Scope, snapshot: Snapshot): Sign | undefined {
  // Without the Lease it is not known which kinds are parents.
  if (!hasOurFinalizer(object) || isPod(object) || snapshot.service === 'unknown') return undefined;
  if (snapshot.service === 'running') {
    const why = `it has our finalizer, and ${pluralOf(KINDS[object.kind])} is not among the service's --parent-kinds`;
    return isParent(object) ? undefined : { why, command: freeCommand(object) };
  }
  const effect = isTerminating(object) ? 'it is stuck terminating' : 'it cannot be deleted';
  const [state, command] =
    snapshot.service === 'down'
      ? ['is down. Start the service again, or free it', freeCommand(object)]
      : ['is not installed', ['tether', 'uninstall', '-n', snapshot.installation.namespace]];
  return { why: `${effect}: it has our finalizer, and ${NAME} ${state}`, command };
}

/** A terminating parent, unless a terminating controller above it tells the same story. */
export function waitingParent({ object: parent }: Scope, snapshot: Snapshot): Sign | undefined {
  const controller = snapshot.index.get(controllerOf(parent)?.uid ?? '');
  if (!isParent(parent) || !isTerminating(parent) || (controller && isTerminating(controller))) return undefined;
  const { why: text, command } = waitOf(parent, snapshot);
  return { why: `deleted ${formatAge(snapshot.now - (parent.deletedAt ?? 0))} ago. ${text}`, command };
}

/** What keeps a terminating parent. Unless the command `endsWait`, it shows more. */
export function waitOf(parent: KubeObject, snapshot: Snapshot): Sign & { readonly endsWait?: true } {
  const describe = kubectl(parent, 'describe', nameOf(parent));
  const refusal = refusalOf(parent, snapshot);
  if (refusal && hasOurFinalizer(parent)) return { why: refusal, command: describe };

  const others = parent.finalizers.filter((name) => ![FINALIZER, FOREGROUND, ORPHAN].includes(name));
  if (others.length > 0) return { why: `It is held by the finalizer ${others.join(', ')}.`, command: describe };
  if (!hasOurFinalizer(parent)) {
    return { why: `It waits for the garbage collector (${parent.finalizers.join(', ')}).`, command: describe };
  }
  if (snapshot.service === 'down' || snapshot.service === 'absent') {
    return { why: `It waits for ${NAME}, which is not running.`, command: freeCommand(parent), endsWait: true };
  }

  const scope = scopeIn(snapshot, parent);
  const next = teardownStepOf(scope);
  if (scope.namespace && next.step === 'let-go') {
    return { why: `It is about to go, because ${next.because}.`, command: ['tether', 'status'] };
  }
  const below = (['Pod', CHILD_KIND[parent.kind] ?? 'Pod'] as const).every((kind) =>
    snapshot.hasAll(kind, parent.namespace),
  );
  const text = below
    ? describeWait(parent, treeOf(scope, snapshot.index), snapshot.index, snapshot.now, snapshot.hasAll('Node', ''))
    : 'It waits for its pods, which could not be read.';
  return { why: text, command: stopWaiting(parent), endsWait: true };
}
