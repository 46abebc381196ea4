import type { Bulletin } from './bulletin.js';
import type { Evidence } from './evidence.js';
import type { ObjectIndex } from './object-index.js';
import type { KubeObject, ObjectName, PodEvent } from './objects.js';
import type { Reason } from './reasons.js';
import type { Origin, Scope } from './scope.js';
import type { Past } from './terms.js';

/** Something that we do to an object of our own accord. */
export interface Plan {
  /** Tells apart the plans for one object. `PLANNERS` gives each one. */
  readonly id?: string;
  /** Not before this time. */
  readonly at: number;
  /** `force-delete` first fails a pod whose node is gone. `report` only records. `sleep` comes before a delete. */
  readonly action: 'delete' | 'force-delete' | 'fail' | 'report' | 'sleep';
  /** A stable code: the reason of the Event or condition, and a metric label. */
  readonly reason: Reason;
  /** The cause, as a clause that reads after "because". */
  readonly because: string;
  /** The setting that it comes from. */
  readonly setting?: Origin;
  /** What would call it off, as a clause that reads after "unless". */
  readonly unless?: string;
  /** It follows from another object's plan. The commands show it, and the controller waits for that to happen. */
  readonly foretold?: boolean;
  /** It only completes what was done to another object. That is where users are told, and where it is counted. */
  readonly isFollowUp?: boolean;
  /** The sleep that this begins, or that this delete ends. `wake` is the command that would wake it. */
  readonly sleep?: { readonly since?: number; readonly until: number; readonly wake: string | undefined };
  /** Why a pod or Job that would have been failed is only reported. */
  readonly spared?: string;
  /** For the delete of a pod, in place of its own grace period. */
  readonly graceSeconds?: number;
  /** Objects, beside its owners and namespace, that are read live before the planner is asked again. */
  readonly restsOn?: readonly ObjectName[];
  /** So are the object's Events. */
  readonly readsEvents?: boolean;
  /** So are the pods and parents of its namespace. */
  readonly readsWorkloads?: boolean;
}

/** It is a delete, or is guarded as one. */
export function isRemoval({ action }: Plan): boolean {
  return action === 'delete' || action === 'sleep';
}

/** One reason for which we may act. It is pure, so that the controller and the commands get the same answer. */
export type Planner = (scope: Scope, facts: Facts) => readonly Plan[];

/** What a planner may know beyond the object's scope. */
export interface Facts extends Moment, Evidence {
  readonly index: ObjectIndex;
  readonly nodeQuarantineMs: number;
  /** The object's Events, oldest first. Empty until they have been read. */
  readonly events: readonly PodEvent[];
  /** For the commands: the leader's counts of sessions. */
  readonly kubelets?: Bulletin['kubelets'];
  /** Undefined if it is not known whether there is such an object. */
  find(name: ObjectName): KubeObject | 'gone' | undefined;
  /**
   * Since when this planner has asked this about the object, without a break. A restart forgets it, and postpones.
   * `since` is an earlier time from other evidence, which counts unless the planner last asked something else.
   */
  firstSeen(what: string, since?: number): number;
  pastOf(object: KubeObject): Past;
}

export interface Moment {
  readonly now: number;
  /** When this leader began. Before that, admission may have missed an edit, and a kubelet may not have been heard. */
  readonly watchingSince: number;
  /** When the leader last saw the pod's image change. */
  readonly imageChangedAt?: number;
  /** In-memory start times, used when the annotations have been stripped. */
  readonly fallbackAnchors?: Anchors;
  /** Something keeps removing our condition, and it is not to be written again before this time. */
  readonly reportAgainAt?: number;
}

/** The two times that a deadline counts from. */
export interface Anchors {
  readonly lastProgress: number;
  readonly pullFailingSince: number | undefined;
}
