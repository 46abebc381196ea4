import { count } from '../../base/text.js';
import { isEnd } from '../../lifetimes/end.js';
import { type Bulletin, largestOf } from '../../model/bulletin.js';
import { isNamedKind } from '../../model/kinds.js';
import type { ObjectIndex } from '../../model/object-index.js';
import { isLive, isParent, isPod, isTerminating, type KubeObject, namespaceOf } from '../../model/objects.js';
import type { Plan } from '../../model/plan.js';
import { type Installation, ownText, type Scope } from '../../model/scope.js';
import { SETTINGS } from '../../model/settings.js';
import { isPlentiful } from '../../model/worth-keeping.js';

/** Until when the brake may hold this plan. Undefined unless a change of terms has brought it forward. */
export function brakeableUntil(plan: Plan): number | undefined {
  return isEnd(plan) ? plan.brakeableUntil : undefined;
}

/** A namespace's limit, or the flag's. A value that cannot be read lets nothing through. */
export function limitOf(namespace: KubeObject | undefined, { flags }: Pick<Installation, 'flags'>): number {
  const { parse, default: usual = '' } = SETTINGS.brake;
  return parse(ownText(namespace, 'brake') ?? flags.brake ?? usual).value ?? 0;
}

/** The service does not know of all Secrets and ConfigMaps, so none of them is among these. */
export function liveObjectsIn({ name }: KubeObject, index: ObjectIndex): KubeObject[] {
  const isKnown = (each: KubeObject): boolean =>
    isPod(each) || isParent(each) || (isNamedKind(each.kind) && !isPlentiful(each.kind));
  return index.inNamespace(name).filter((each) => isKnown(each) && isLive(each) && !isTerminating(each));
}

/** The counts across namespaces, which take a pass over all of them. */
interface Whole {
  readonly shares: readonly (readonly [namespace: string, share: number])[];
  readonly total: number;
  readonly namespaces: number;
}

/** Counts the objects whose end a change of terms has brought forward. The plans say all that it needs. */
export class Brake {
  readonly #index: ObjectIndex;
  readonly #installation: Installation;
  readonly #clusterLimit: number;
  /** UIDs by namespace, with that of the Namespace itself among them. */
  readonly #counted = new Map<string, Set<string>>();
  /** For a count of part of the cluster: what the rest adds. */
  readonly elsewhere = { objects: 0, namespaces: 0 };

  constructor({ index, installation }: { index: ObjectIndex; installation: Installation }, clusterLimit: number) {
    this.#index = index;
    this.#installation = installation;
    this.#clusterLimit = clusterLimit;
  }

  /** True if the object is counted, and was not before. */
  count(object: KubeObject, plans: readonly Plan[]): boolean {
    const name = namespaceOf(object);
    const uids = this.#counted.get(name);
    if (!plans.some((plan) => brakeableUntil(plan) !== undefined)) {
      if (uids?.delete(object.uid) && uids.size === 0) this.#counted.delete(name);
      return false;
    }
    const isNews = !uids?.has(object.uid);
    this.#counted.set(name, (uids ?? new Set<string>()).add(object.uid));
    return isNews;
  }

  /** Why a counted object is held, as a clause that reads after "since". The scope's Namespace may be newer than the index's. */
  excessOver({ object, namespace }: Pick<Scope, 'object' | 'namespace'>, known?: Whole): string | undefined {
    const name = namespaceOf(object);
    const [amount, limit] = [this.#amountIn(name), limitOf(namespace, this.#installation)];
    if (amount > limit)
      return describe(`${count(amount, 'live object')} in ${name}`, `the brake is ${limit}`, ` -n ${name}`);
    const whole = known ?? this.#whole();
    const [total, flag] = [whole.total + this.elsewhere.objects, limitOf(undefined, this.#installation)];
    const namespaces = object.kind === 'Namespace' ? whole.namespaces + this.elsewhere.namespaces : 0;
    if (namespaces > flag) return describe(count(namespaces, 'Namespace'), `the brake is ${flag}`);
    if (total <= this.#clusterLimit) return undefined;
    return describe(`${count(total, 'live object')} in the cluster`, `the cluster brake is ${this.#clusterLimit}`);
  }

  report(): Pick<Bulletin, 'braked' | 'clusterShares' | 'countedNamespaces'> {
    const whole = this.#whole();
    const held = [...this.#counted].map(([name, uids]) => {
      const namespace = this.#find(name);
      const isHeld = (object?: KubeObject): boolean => !!object && !!this.excessOver({ object, namespace }, whole);
      const inside = [...uids].filter((uid) => uid !== namespace?.uid);
      const own = uids.size > inside.length && isHeld(namespace) ? 1 : 0;
      return [name, own + (isHeld(this.#index.get(inside[0] ?? '')) ? inside.length : 0)] as const;
    });
    return { braked: largestOf(held), clusterShares: largestOf(whole.shares), countedNamespaces: whole.namespaces };
  }

  #find(name: string): KubeObject | undefined {
    return this.#index.find('Namespace', '', name);
  }

  #amountIn(name: string): number {
    const [namespace, uids] = [this.#find(name), this.#counted.get(name)];
    if (!namespace || !uids?.has(namespace.uid)) return uids?.size ?? 0;
    return Math.max(liveObjectsIn(namespace, this.#index).length, uids.size - 1, 1);
  }

  #whole(): Whole {
    const most = (namespace?: KubeObject): number => limitOf(namespace, this.#installation);
    // One tenant's mistake must not stall the rest.
    const shareOf = (name: string): number => Math.min(this.#amountIn(name), most(this.#find(name)), most());
    const shares = [...this.#counted.keys()].map((name) => [name, shareOf(name)] as const);
    const namespaces = [...this.#counted].filter(([name, uids]) => uids.has(this.#find(name)?.uid ?? '')).length;
    return { shares, total: shares.reduce((sum, [, share]) => sum + share, 0), namespaces };
  }
}

function describe(what: string, limit: string, where = ''): string {
  return `changed settings have brought forward the end of ${what}, and ${limit}. Correct them, or run tether approve${where}`;
}
