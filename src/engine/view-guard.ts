import { SECOND } from '../base/duration.js';
import { quote } from '../base/text.js';
import type { Undiscovered } from '../kube/named-kinds.js';
import { groupIn } from '../model/kind-lists.js';
import { groupOf, type Kind, namedKinds, ownerKindOf, WORKLOAD_KINDS } from '../model/kinds.js';
import { isPod, namespaceOf } from '../model/objects.js';
import type { Plan } from '../model/plan.js';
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
    const takesAny = plan.action === 'delete';
    const below: Kind[] = takesAny ? this.#dependentKinds() : isPod(object) ? [] : ['Pod'];
    const entries = kinds.undiscovered().filter((entry) => takesAny || mayOwn(entry, scope));
    const [unseen] = this.#gaps(namespace, [object.kind, ...below], entries);
    if (!unseen) return undefined;
    if (!this.#held.has(namespace)) this.#held.set(namespace, this.#allGapsIn(namespace));
    return { retryAt: now() + RENEW_HOLD_MS, unseen };
  }

  /** A kind that was absent a moment ago may have its first object by now. If so, `holds` is next to be asked. */
  async confirm(scope: Scope): Promise<undefined> {
    const { kinds } = this.#context;
    const matters = (entry: Undiscovered): boolean => scope.object.kind === 'Namespace' || mayOwn(entry, scope);
    if (kinds.undiscovered().some(matters)) await kinds.rediscover();
  }

  #dependentKinds(): Kind[] {
    return [...WORKLOAD_KINDS, ...namedKinds()];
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

/** Whether the chain of owners ends at a reference that could be to this entry's kind. */
function mayOwn({ word }: Undiscovered, { object, owners }: Scope): boolean {
  const group = groupIn(word);
  const references = (owners.at(-1) ?? object).ownerReferences;
  return references.some((each) => !ownerKindOf(each) && (!group || groupOf(each.apiVersion) === group));
}
