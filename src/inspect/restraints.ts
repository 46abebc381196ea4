import { nameOf } from '../base/text.js';
import { type Approvals, isApproved } from '../features/brake/approvals.js';
import { countPlans, describeExcess, isCounted, limitOfGroup, newTally } from '../features/brake/brake.js';
import { restore } from '../features/brake/ledger.js';
import { describePause, type Pause, pauseOver } from '../features/brake/pause.js';
import type { Tally } from '../features/brake/tally.js';
import type { KubeObject } from '../model/objects.js';
import type { Facts, Plan } from '../model/plan.js';
import type { RawObject } from '../model/raw.js';
import type { Scope } from '../model/scope.js';
import type { Forecast } from './forecast.js';
import { factsIn, plansFor, scopeIn, type Snapshot } from './snapshot.js';

/** What the cluster stores for the two guards. */
export interface Restraints {
  readonly pauses: readonly Pause[];
  readonly approvals: Approvals;
  readonly ledger: RawObject | undefined;
  /** The one namespace that the snapshot covers, if it is not all. */
  readonly only: string | undefined;
}

export interface Held {
  readonly by: 'pause' | 'brake';
  /** A clause that reads after "since". */
  readonly because: string;
}

export interface Action {
  readonly object: KubeObject;
  readonly plan: Plan;
}

/** The guards' answers, worked out from a snapshot. */
export class Guards {
  readonly #restraints: Restraints;
  readonly #tally: Tally;
  #now: number;

  constructor(snapshot: Snapshot, restraints: Restraints, planned: Iterable<[Scope, readonly Plan[]]>) {
    const { installation, bulletin, index, now } = snapshot;
    const { only, ledger } = restraints;
    this.#restraints = restraints;
    this.#now = now;
    this.#tally = newTally(installation, bulletin?.clusterBrake, now);
    for (const [scope, plans] of planned) this.expect(scope, plans);
    restore(this.#tally, ledger, snapshot, (group) =>
      (only ?? group) === group ? limitOfGroup(index.find('Namespace', '', group), installation) : undefined,
    );
    for (const [group, share] of Object.entries(bulletin?.clusterShares ?? {})) {
      if (only && group !== only) this.#tally.addElsewhere(share);
    }
  }

  expect(scope: Scope, plans: readonly Plan[]): void {
    countPlans(this.#tally, scope, plans);
  }

  passed({ object, plan }: Action, at: number): void {
    if (isCounted(object, plan)) this.#tally.made(object.namespace, object.uid, at);
  }

  /** Ask in order of time. */
  holdOf(action: Action, at: number): Held | undefined {
    const pause = action.plan.action === 'report' ? undefined : pauseOver(this.#restraints.pauses, action.object, at);
    return pause ? { by: 'pause', because: describePause(pause) } : this.brakeOn(action, at);
  }

  brakeOn(action: Action, at: number): Held | undefined {
    return isApproved(this.#restraints.approvals, action.object, action.plan, at)
      ? undefined
      : this.excessOver(action, at);
  }

  /** The brake's verdict, whatever has been approved. */
  excessOver({ object, plan }: Action, at: number): Held | undefined {
    if (!isCounted(object, plan)) return undefined;
    if (at > this.#now) this.#tally.advance((this.#now = at));
    const excess = this.#tally.excess(object.namespace);
    return excess && { by: 'brake', because: describeExcess(excess, object) };
  }
}

/**
 * The deletes and fails that are due under `enforce`, with the guards as they stand. Only the leader knows when it
 * first saw something, so that counts as long ago.
 */
export function overdueIn(snapshot: Snapshot, restraints: Restraints): { due: Action[]; guards: Guards } {
  const facts: Facts = { ...factsIn(snapshot), firstSeen: (_, since = 0) => since };
  const planned = [...snapshot.index.all()]
    .map((object) => scopeIn(snapshot, object))
    .filter(({ mode }) => mode === 'enforce')
    .map((scope): [Scope, Plan[]] => [
      scope,
      plansFor(scope, { ...facts, events: snapshot.createFailuresOf?.(scope.object) ?? [] }),
    ]);
  const due = planned.flatMap(([{ object }, plans]) => {
    const plan = plans.find(({ action, at }) => action !== 'report' && at <= snapshot.now);
    return plan ? { object, plan } : [];
  });
  return { due: due.sort((a, b) => a.plan.at - b.plan.at), guards: new Guards(snapshot, restraints, planned) };
}

/** For `explain`: a pause over this object, and the brake if it holds the object's own end or an owner's. */
export function holdsAround({ object, owners, mode }: Scope, snapshot: Snapshot, restraints: Restraints): Forecast[] {
  if (mode !== 'enforce') return [];
  const { now } = snapshot;
  const pause = pauseOver(restraints.pauses, object, now);
  const { due, guards } = overdueIn(snapshot, restraints);
  const braked = due
    .filter((action) => action.object === object || owners.includes(action.object))
    .flatMap((action) => {
      const held = guards.brakeOn(action, now);
      return held ? `The delete of ${nameOf(action.object)} is held, since ${held.because}.` : [];
    });
  const paused = pause ? [`No delete or fail below happens for now, since ${describePause(pause)}.`] : [];
  return [...paused, ...braked].map((text) => ({ text }));
}
