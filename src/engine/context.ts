import type { Runtime } from '../kube/api/runtime.js';
import type { ChangeListener, ClusterCache } from '../kube/cache/cluster-cache.js';
import type { EventRecorder } from '../kube/events.js';
import type { LiveReads } from '../kube/live-reads.js';
import type { NamedKinds } from '../kube/named-kinds.js';
import type { Bulletin, Leader, Tuning } from '../model/bulletin.js';
import type { Outage } from '../model/evidence.js';
import type { KubeObject } from '../model/objects.js';
import type { Plan } from '../model/plan.js';
import type { Requests } from '../model/requests.js';
import type { Scope } from '../model/scope.js';
import type { Bulkhead } from './bulkhead.js';

/**
 * Everything here lasts for one term as leader, or until the cluster's clock jumps. What a reconciler remembers may only
 * ever postpone an action. The client sends no write after the term, and none late: it throws NotSent.
 */
export interface Context extends Runtime {
  readonly startedAt: number;
  readonly lastLeader?: Leader;
  /** How far the cluster's clock jumped forward just before. */
  readonly jumpedMs: number;
  readonly outages: readonly Outage[];
  /** For signing marks. */
  readonly key: string;
  readonly cache: ClusterCache;
  readonly kinds: NamedKinds;
  readonly live: LiveReads;
  readonly events: EventRecorder;
  readonly bulkhead: Bulkhead;
  readonly tuning: Tuning;
  readonly now: () => number;
  /** The lists of objects that the reconcilers are part way through. */
  readonly sweeps: Set<object>;
  /** Adds a part to what the commands are told, at each renewal of the Lease. */
  readonly publish: (part: () => Bulletin) => void;
}

/** For a reconciler whose memory the planners read. */
export interface Replanning {
  readonly plansOf: (scope: Scope) => readonly Plan[];
  /** Shows the object to all reconcilers again. */
  readonly replan: (object: KubeObject) => void;
}

export interface Reconciler {
  /** This object, or something that bears on it, has changed. Must be cheap: it runs for every pod event. */
  notice?(scope: Scope, plans: readonly Plan[]): void;
  /** For those that need the change itself, or deletions. Called before `notice`. */
  changed?: ChangeListener;
  /** We have deleted or failed the object, or put it to sleep. Not called for a teardown, a report or a follow-up. */
  acted?(scope: Scope, plan: Plan, freed: Requests): void;
}
