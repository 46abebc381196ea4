// The commands that a message advises. None keeps an object for ever.
import { DAY, NEVER } from '../base/duration.js';
import { commandLine, nameOf } from '../base/text.js';
import { formatTime } from '../base/time.js';
import type { ObjectIndex } from './object-index.js';
import { controllerOf, isLive, isParent, isTerminating, kubectl, type KubeObject } from './objects.js';
import { lowestCeiling, type Scope } from './scope.js';
import { KEYS } from './settings.js';

/** Keeps it through the day after `end`. Helm and GitOps tools do not own that key, so they neither undo it nor trip over it. */
export function keepCommand(object: KubeObject, end: number): string[] {
  const day = formatTime(end + DAY).slice(0, 10);
  return kubectl(object, 'annotate', '--overwrite', typedName(object), `${KEYS['keep-until']}=${day}`);
}

export function wakeCommand(object: KubeObject): string {
  return commandLine('tether', 'keep', typedName(object), '1d', ...(object.namespace ? ['-n', object.namespace] : []));
}

/**
 * What to put a `keep-until` on. A tenant may not edit a Namespace, but one of these objects in it keeps it just as well,
 * for as long as the ceilings allow that object.
 */
export function handleOn(scope: Scope, end: number, inside: readonly KubeObject[]): KubeObject {
  if (scope.object.kind !== 'Namespace') return scope.object;
  const most = lowestCeiling(scope, 'ttl')?.most ?? NEVER;
  return inside.find(({ createdAt = end }) => createdAt + most > end) ?? scope.object;
}

/** None, but in a Namespace. The oldest first, and Jobs last, since they come and go. */
export function topParentsIn({ object }: Scope, index: ObjectIndex): KubeObject[] {
  if (object.kind !== 'Namespace') return [];
  const isTop = (each: KubeObject): boolean =>
    isParent(each) && !controllerOf(each) && isLive(each) && !isTerminating(each);
  return index
    .inNamespace(object.name)
    .filter(isTop)
    .sort(
      (a, b) =>
        Number(a.kind === 'Job') - Number(b.kind === 'Job') ||
        (a.createdAt ?? 0) - (b.createdAt ?? 0) ||
        (nameOf(a) < nameOf(b) ? -1 : 1),
    );
}

function typedName(object: KubeObject): string {
  return nameOf({ ...object, name: object.name || 'NAME' });
}
