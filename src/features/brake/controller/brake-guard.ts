import { SECOND } from '../../../base/duration.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import { type Guard, type Hold, RENEW_HOLD_MS, type Wake } from '../../../engine/guards.js';
import { watchObject } from '../../../kube/cache/watch-object.js';
import { KINDS } from '../../../model/kinds.js';
import { type KubeObject, namespaceOf } from '../../../model/objects.js';
import type { Plan } from '../../../model/plan.js';
import type { RawConfigMap } from '../../../model/raw.js';
import type { Scope } from '../../../model/scope.js';
import { type Approvals, APPROVALS_MAP, approvalsIn } from '../approvals.js';
import { Brake, brakeableUntil } from '../brake.js';

/** `kubectl annotate --all` makes its mistake one object at a time. Deletes wait until it has been still for this long. */
const STILL_MS = 3 * SECOND;
const LONGEST_RUSH_MS = 60 * SECOND;

/** Counts from the plans as they are now, so that correcting a mistake clears the brake. */
export class BrakeGuard implements Guard, Reconciler {
  readonly shownBy = 'brake';
  readonly #context: Context;
  readonly #brake: Brake;
  /** By namespace: something that is held there, to tell when that ends. */
  readonly #holding = new Map<string, KubeObject>();
  /** By namespace, and under '' for the Namespaces: when the count began to rise, and when it last did. */
  readonly #rushes = new Map<string, { readonly from: number; readonly to: number }>();
  #approvals: Approvals = new Map();

  constructor(context: Context, wake: Wake, replan: (object: KubeObject) => void) {
    const { cache, tuning, now, signal } = context;
    this.#context = context;
    this.#brake = new Brake(cache, tuning.clusterBrake);
    watchObject<RawConfigMap>(context, KINDS.ConfigMap, { ...cache.installation, name: APPROVALS_MAP }, (map) => {
      this.#approvals = approvalsIn(map?.data);
      for (const object of [...this.#approvals.keys()].flatMap((uid) => cache.index.get(uid) ?? [])) replan(object);
    });
    const ticker = setInterval(() => {
      for (const [group, { to }] of this.#rushes) if (to + STILL_MS < now()) this.#rushes.delete(group);
      for (const [key, object] of this.#holding) {
        const scope = { object, namespace: cache.namespace(namespaceOf(object)) };
        if (!this.#brake.excessOver(scope) && this.#holding.delete(key)) wake(namespaceOf(object));
      }
    }, SECOND);
    signal.addEventListener('abort', () => clearInterval(ticker));
    context.publish(() => this.#brake.report());
  }

  approvedAt({ uid }: KubeObject): number | undefined {
    return this.#approvals.get(uid);
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (before && !after) this.#brake.count(before, []);
  }

  notice({ object }: Scope, plans: readonly Plan[]): void {
    if (!this.#brake.count(object, plans)) return;
    const now = this.#context.now();
    this.#rushes.set(object.namespace, { from: this.#rushes.get(object.namespace)?.from ?? now, to: now });
  }

  /** A clause that reads after "since". */
  whyHeld(scope: Scope, plan: Plan): string | undefined {
    return (brakeableUntil(plan) ?? 0) > this.#context.now() ? this.#brake.excessOver(scope) : undefined;
  }

  holds(scope: Scope, plan: Plan): Hold | undefined {
    const { cache, sweeps } = this.#context;
    const { object } = scope;
    const [now, until = 0] = [this.#context.now(), brakeableUntil(plan)];
    if (until <= now) return undefined;
    const because = this.#brake.excessOver(scope);
    if (because) {
      this.#holding.set(object.namespace || object.uid, object);
      const shown = { by: this.shownBy, type: 'Warning', reason: 'Braked', because } as const;
      return { retryAt: Math.min(until, now + RENEW_HOLD_MS), shown };
    }
    const rush = this.#rushes.get(object.namespace);
    const isRushed = rush !== undefined && now < Math.min(rush.to + STILL_MS, rush.from + LONGEST_RUSH_MS);
    return isRushed || sweeps.size > 0 || cache.isFetching(object.namespace)
      ? { retryAt: now + SECOND / 2 }
      : undefined;
  }
}
