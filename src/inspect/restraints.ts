import { nameOf } from '../base/text.js';
import { Brake, brakeableUntil } from '../features/brake/brake.js';
import { describePause, type Pause, pauseOver } from '../features/brake/pause.js';
import { DEFAULT_TUNING } from '../model/bulletin.js';
import type { KubeObject } from '../model/objects.js';
import type { Plan } from '../model/plan.js';
import type { Scope } from '../model/scope.js';
import type { Forecast } from './forecast.js';
import { factsIn, plansFor, scopeIn, type Snapshot } from './snapshot.js';

export interface Action {
  readonly object: KubeObject;
  readonly plan: Plan;
}

/** The brake as the leader has it. For the namespaces that were not read, that leader's word is taken. */
export function brakeFor(snapshot: Snapshot, planned: Iterable<[Scope, readonly Plan[]]>): Brake {
  const {
    clusterBrake = DEFAULT_TUNING.clusterBrake,
    clusterShares = {},
    countedNamespaces = 0,
  } = snapshot.bulletin ?? {};
  const brake = new Brake(snapshot, clusterBrake);
  for (const [{ object }, plans] of planned) brake.count(object, plans);
  if (snapshot.hasAll('Pod', '')) return brake;
  for (const [name, share] of Object.entries(clusterShares))
    if (!snapshot.hasAll('Pod', name)) brake.elsewhere.objects += share;
  brake.elsewhere.namespaces = Math.max(countedNamespaces - 1, 0);
  return brake;
}

/** Why the brake holds this action at that time, as a clause that reads after "since". */
export function whyBraked({ object, plan }: Action, brake: Brake, snapshot: Snapshot, at: number): string | undefined {
  return (brakeableUntil(plan) ?? 0) > at ? brake.excessOver(scopeIn(snapshot, object)) : undefined;
}

/**
 * Under `enforce`: the deletes and fails that are due, and the deletes that the brake holds or will. Only the leader
 * knows when it first saw something, so that counts as long ago.
 */
export function heldIn(snapshot: Snapshot): { due: Action[]; braked: (Action & { because: string })[] } {
  const plansOf = (scope: Scope): Plan[] =>
    plansFor(scope, { ...factsIn(snapshot, scope.object), firstSeen: (_, since = 0) => since });
  const scopes = [...snapshot.index.all()].map((object) => scopeIn(snapshot, object));
  const planned = scopes
    .filter(({ mode }) => mode === 'enforce')
    .map((scope): [Scope, Plan[]] => [scope, plansOf(scope)]);
  const brake = brakeFor(snapshot, planned);
  const [due, braked]: [Action[], (Action & { because: string })[]] = [[], []];
  for (const [{ object }, plans] of planned.sort(([, [a]], [, [b]]) => (a?.at ?? 0) - (b?.at ?? 0))) {
    const [first, early] = [plans.find(({ action }) => action !== 'report'), plans.find(brakeableUntil)];
    const because = early && whyBraked({ object, plan: early }, brake, snapshot, snapshot.now);
    if (first && first.at <= snapshot.now) due.push({ object, plan: first });
    if (early && because) braked.push({ object, plan: early, because });
  }
  return { due, braked };
}

/** For `explain`: a pause over this object, and the brake if it holds the object's own end or an owner's. */
export function holdsAround({ object, owners, mode }: Scope, snapshot: Snapshot, pauses: readonly Pause[]): Forecast[] {
  if (mode !== 'enforce') return [];
  const pause = pauseOver(pauses, object, snapshot.now);
  const braked = heldIn(snapshot)
    .braked.filter((action) => action.object === object || owners.includes(action.object))
    .map((action) => `The ${action.plan.action} of ${nameOf(action.object)} is held, since ${action.because}.`);
  const paused = pause ? [`No delete or fail below happens for now, since ${describePause(pause)}.`] : [];
  return [...paused, ...braked].map((text) => ({ text }));
}
