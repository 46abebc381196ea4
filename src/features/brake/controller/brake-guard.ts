import { NEVER, SECOND } from '../../../base/duration.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import { type Guard, type Hold, RENEW_HOLD_MS, type Wake } from '../../../engine/guards.js';
import { watchObject } from '../../../kube/cache/watch-object.js';
import { largestOf } from '../../../model/bulletin.js';
import { KINDS } from '../../../model/kinds.js';
import type { KubeObject } from '../../../model/objects.js';
import type { Plan } from '../../../model/plan.js';
import type { RawConfigMap } from '../../../model/raw.js';
import type { Scope } from '../../../model/scope.js';
import { type Approvals, APPROVALS_MAP, approvalsIn, isApproved } from '../approvals.js';
import { countPlans, describeExcess, isCounted, limitOf, newTally } from '../brake.js';
import type { Tally } from '../tally.js';
import { Reservations } from './reservations.js';

/** `kubectl annotate --all` makes its mistake one object at a time. Deletes wait until it has been still for this long. */
const STILL_MS = 3 * SECOND;
const LONGEST_RUSH_MS = 60 * SECOND;

/** Counts from the plans as they are now, so that correcting a mistake clears the brake. */
export class BrakeGuard implements Guard, Reconciler {
  readonly shownBy = 'brake';
  readonly #context: Context;
  readonly #wake: Wake;
  readonly #tally: Tally;
  readonly #reservations: Reservations;
  /** The groups in which something is held, to be woken when that ends. */
  readonly #holding = new Set<string>();
  /** By group: when objects began and last happened to become due without warning. */
  readonly #rushes = new Map<string, { readonly from: number; readonly to: number }>();
  #approvals: Approvals = new Map();
  #approvedUids: ReadonlySet<string | undefined> = new Set();
  /** Whether the ledger may count fewer deletes than the tally, so that `approve` would see nothing held. */
  #isLedgerBehind = false;

  constructor(context: Context, wake: Wake) {
    const { cache, tuning, now, signal } = context;
    this.#context = context;
    // The Namespaces' group has no name, and each of them is held under its own.
    this.#wake = (group) => wake(group || undefined);
    this.#tally = newTally(cache.installation, tuning.clusterBrake, now());
    this.#reservations = new Reservations(context, this.#tally, (uid) => this.#approvedUids.has(uid));
    watchObject<RawConfigMap>(context, KINDS.ConfigMap, { ...cache.installation, name: APPROVALS_MAP }, (map) => {
      this.#approvals = approvalsIn(map?.data);
      this.#approvedUids = new Set([...this.#approvals.keys()].map((key) => key.split(' ')[1]));
      for (const group of this.#holding) this.#wake(group);
    });
    const ticker = setInterval(() => this.#tick(), SECOND);
    signal.addEventListener('abort', () => clearInterval(ticker));
    if ((tuning.clusterBrake ?? NEVER) < NEVER)
      context.publish(() => ({ clusterShares: largestOf(this.#tally.shares()) }));
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (before && !after) this.#tally.forget(before.namespace, before.uid);
  }

  planned(scope: Scope, plans: readonly Plan[]): void {
    const [group, now] = [scope.object.namespace, this.#context.now()];
    if (countPlans(this.#tally, scope, plans, now + STILL_MS)) {
      this.#rushes.set(group, { from: this.#rushes.get(group)?.from ?? now, to: now });
    }
  }

  holds(scope: Scope, plan: Plan): Hold | undefined {
    const { object } = scope;
    const { namespace: group, uid } = object;
    const now = this.#context.now();
    if (!this.#watches(scope, plan) || isApproved(this.#approvals, object, plan, now)) return undefined;
    this.#tally.expect(group, limitOf(scope), uid, plan.at);
    const excess = this.#tally.excess(group);
    if (excess) {
      this.#holding.add(group);
      const shown = {
        by: this.shownBy,
        type: 'Warning',
        reason: 'Braked',
        because: describeExcess(excess, object),
      } as const;
      return { retryAt: now + RENEW_HOLD_MS, shown };
    }
    return this.#isStillCounting(group, now) ? { retryAt: now + SECOND / 2 } : undefined;
  }

  async confirm(scope: Scope, plan: Plan): Promise<undefined> {
    if (this.#watches(scope, plan)) await this.#reservations.reserve(scope.object);
  }

  isReady(scope: Scope, plan: Plan): boolean {
    return !this.#watches(scope, plan) || this.#reservations.has(scope.object);
  }

  passed(scope: Scope, plan: Plan): void {
    const { object } = scope;
    if (!isCounted(object, plan)) return;
    this.#tally.made(object.namespace, object.uid, this.#context.now(), limitOf(scope));
    this.#isLedgerBehind = true;
  }

  #watches(scope: Scope, plan: Plan): boolean {
    return isCounted(scope.object, plan) && this.#tally.watches(limitOf(scope));
  }

  #isStillCounting(group: string, now: number): boolean {
    const { cache, sweeps } = this.#context;
    const rush = this.#rushes.get(group);
    const isRushed = rush !== undefined && now < Math.min(rush.to + STILL_MS, rush.from + LONGEST_RUSH_MS);
    return isRushed || sweeps.size > 0 || cache.isFetching(group);
  }

  #tick(): void {
    const now = this.#context.now();
    this.#tally.advance(now);
    for (const [group, { to }] of this.#rushes) if (to + STILL_MS < now) this.#rushes.delete(group);
    for (const group of this.#holding) if (!this.#tally.excess(group) && this.#holding.delete(group)) this.#wake(group);
    if (this.#holding.size === 0 || !this.#isLedgerBehind) return;
    this.#isLedgerBehind = false;
    this.#reservations.bringUpToDate().catch(() => (this.#isLedgerBehind = true));
  }
}
