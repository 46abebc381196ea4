import { SECOND } from '../base/duration.js';
import { quote } from '../base/text.js';
import type { Undiscovered } from '../kube/named-kinds.js';
import { groupIn } from '../model/kind-lists.js';
import { groupOf, type Kind, namedKinds, OTHER_KINDS, ownerKindOf, WORKLOAD_KINDS } from '../model/kinds.js';
import { isPod, namespaceOf, type OwnerReference } from '../model/objects.js';
import { isRemoval, type Plan } from '../model/plan.js';
import type { Scope } from '../model/scope.js';
import type { Context } from './context.js';
import { type Guard, type Hold, RENEW_HOLD_MS, type Wake } from './guards.js';

/**
 * Holds a plan while the cache may lack something that would have called it off. Live reads cover the object's
 * namespace and owners, but not what would go with it, and not a kind that has yet to be discovered.
 */
export class ViewGuard implements Guard {
  readonly #context: Context;
  /** By namespace, where something is held: all that was unseen there. */
  readonly #held = new Map<string, string>();

  constructor(context: Context, wake: Wake) {
    this.#context = context;
    const ticker = setInterval(() => {
      for (const [name, gaps] of this.#held) if (gaps !== this.#allGapsIn(name) && this.#held.delete(name)) wake(name);
    }, SECOND / 4);
    context.signal.addEventListener('abort', () => clearInterval(ticker));
  }

  holds(scope: Scope, plan: Plan): Hold | undefined {
    const { object } = scope;
    const { kinds, now } = this.#context;
    const namespace = namespaceOf(object);
    // A pod that is failed takes nothing along, and a Job only its pods. Anything may be tied to what is deleted.
    const below: Kind[] = isRemoval(plan) ? this.#dependentKinds() : isPod(object) ? [] : ['Pod'];
    const entries = kinds.undiscovered().filter((entry) => bearsOn(entry, scope, plan));
    // An owner's kind may have been discovered since its chain was read.
    const above = unreadOwnersOf(scope).flatMap((each) => ownerKindOf(each) ?? []);
    const [unseen] = this.#gaps(namespace, [object.kind, ...below, ...above], entries);
    if (!unseen) return undefined;
    if (!this.#held.has(namespace)) this.#held.set(namespace, this.#allGapsIn(namespace));
    return { retryAt: now() + RENEW_HOLD_MS, unseen };
  }

  /** A kind that was absent a moment ago may have its first object by now. If so, `holds` is next to be asked. */
  async confirm(scope: Scope, plan: Plan): Promise<undefined> {
    const { kinds } = this.#context;
    if (kinds.undiscovered().some((entry) => bearsOn(entry, scope, plan))) await kinds.rediscover();
  }

  #dependentKinds(): Kind[] {
    return [...WORKLOAD_KINDS, ...OTHER_KINDS, ...namedKinds()];
  }

  #allGapsIn(namespace: string): string {
    return this.#gaps(namespace, ['Namespace', ...this.#dependentKinds()], this.#context.kinds.undiscovered()).join();
  }

  #gaps(namespace: string, kinds: readonly Kind[], entries: readonly Undiscovered[]): string[] {
    const { cache } = this.#context;
    return [
      ...kinds.flatMap((kind) => cache.gapIn(kind) ?? []),
      ...entries.flatMap(({ word, why, isAbsent }) =>
        isAbsent ? [] : `the named kind ${quote(word)} is not known: ${why}`,
      ),
      ...(cache.isFetching(namespace) ? [`not all that is in ${namespace} has been listed`] : []),
    ];
  }
}

function unreadOwnersOf({ object, owners }: Scope): readonly OwnerReference[] {
  return (owners.at(-1) ?? object).ownerReferences;
}

/** Whether an object of this entry's kind could go with the object, or own it. */
function bearsOn({ word }: Undiscovered, scope: Scope, plan: Plan): boolean {
  const group = groupIn(word);
  const couldBeIt = (each: OwnerReference): boolean =>
    !ownerKindOf(each) && (!group || groupOf(each.apiVersion) === group);
  return isRemoval(plan) || unreadOwnersOf(scope).some(couldBeIt);
}
