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
  excessOver({ object, namespace }: Pick<Scope, 'object' | 'namespace'>): string | undefined {
    const name = namespaceOf(object);
    const [amount, limit, flag] = [
      this.#amountIn(name),
      limitOf(namespace, this.#installation),
      limitOf(undefined, this.#installation),
    ];
    if (amount > limit)
      return describe(`${count(amount, 'live object')} in ${name}`, `the brake is ${limit}`, ` -n ${name}`);
    const namespaces = object.kind === 'Namespace' ? this.#namespaces().length + this.elsewhere.namespaces : 0;
    if (namespaces > flag) return describe(count(namespaces, 'Namespace'), `the brake is ${flag}`);
    const total = this.#shares().reduce((sum, [, share]) => sum + share, this.elsewhere.objects);
    if (total <= this.#clusterLimit) return undefined;
    return describe(`${count(total, 'live object')} in the cluster`, `the cluster brake is ${this.#clusterLimit}`);
  }

  report(): Pick<Bulletin, 'braked' | 'clusterShares' | 'countedNamespaces'> {
    const held = [...this.#counted].map(([name, uids]) => {
      const namespace = this.#find(name);
      const isHeld = (object: KubeObject | undefined): boolean => !!object && !!this.excessOver({ object, namespace });
      const inside = [...uids].filter((uid) => uid !== namespace?.uid);
      const own = uids.size > inside.length && isHeld(namespace) ? 1 : 0;
      return [name, own + (isHeld(this.#index.get(inside[0] ?? '')) ? inside.length : 0)] as const;
    });
    return {
      braked: largestOf(held),
      clusterShares: largestOf(this.#shares()),
      countedNamespaces: this.#namespaces().length,
    };
  }

  #find(name: string): KubeObject | undefined {
    return this.#index.find('Namespace', '', name);
  }

  #namespaces(): string[] {
    return [...this.#counted].flatMap(([name, uids]) => (uids.has(this.#find(name)?.uid ?? '') ? name : []));
  }

  #amountIn(name: string): number {
    const [namespace, uids] = [this.#find(name), this.#counted.get(name)];
    if (!namespace || !uids?.has(namespace.uid)) return uids?.size ?? 0;
    return Math.max(liveObjectsIn(namespace, this.#index).length, uids.size - 1, 1);
  }

  /** One tenant's mistake must not stall the rest. */
  #shares(): [string, number][] {
    const most = (namespace?: KubeObject): number => limitOf(namespace, this.#installation);
    return [...this.#counted.keys()].map((name) => [
      name,
      Math.min(this.#amountIn(name), most(this.#find(name)), most()),
    ]);
  }
}

function describe(what: string, limit: string, where = ''): string {
  return `changed settings have brought forward the end of ${what}, and ${limit}. Correct them, or run tether approve${where}`;
}
