import { NEVER } from '../base/duration.js';
import { endedBy } from '../model/ended-by.js';
import { isNamedKind, isOtherKind } from '../model/kinds.js';
import type { ObjectIndex } from '../model/object-index.js';
import type { KubeObject } from '../model/objects.js';
import { ownText, type Scope } from '../model/scope.js';
import { SETTINGS } from '../model/settings.js';

/** A value that cannot be read is for ever. */
export function keepUntilOn(object: KubeObject | undefined): number | undefined {
  const text = ownText(object, 'keep-until');
  return text === undefined ? undefined : (SETTINGS['keep-until'].parse(text).value ?? NEVER);
}

/** The latest `keep-until` on the object, above it, or on what would go with it; or 0. */
export function latestKeepOver(
  { object, owners, namespace }: Scope,
  index: ObjectIndex,
  allowanceOf: (inside: KubeObject) => number = () => NEVER,
): { by: KubeObject; until: number } {
  let [by, until] = [object, 0];
  const goesWith = endedBy(object, { action: 'delete' }, index).filter(
    (each) => each === object || mayKeepOthers(each),
  );
  for (const each of [...goesWith, ...owners, namespace]) {
    const asked = keepUntilOn(each) ?? 0;
    if (!each || asked <= until) continue;
    const time = object.kind === 'Namespace' && each.namespace ? Math.min(asked, allowanceOf(each)) : asked;
    if (time > until) [by, until] = [each, time];
  }
  return { by, until };
}

/** The commands read the other kinds for a plan only where they can keep a Namespace. */
function mayKeepOthers({ kind }: KubeObject): boolean {
  return !isOtherKind(kind) || isNamedKind(kind) || isNamedKind('Namespace');
}
