import { NEVER } from '../base/duration.js';
import type { KubeObject } from './objects.js';

/** What one lifetime holds for one object, whatever the settings, labels and owners that lead to it. */
export interface Terms {
  /** When its clock began. Unset while that is waiting. */
  readonly from?: number;
  readonly span: number;
  /** The `keep-until` over it, or 0. */
  readonly keep: number;
  /** The ceilings: how long after `from` it may last, and until what time. */
  readonly most: number;
  readonly last: number;
  /** While something spares it: the end that it would have otherwise. */
  readonly spared?: number;
  /** How long it sleeps before the delete; and under a ceiling, how much of that may lie past it. */
  readonly sleep?: number;
  readonly beyond?: number;
}

export type TermsByKey = Readonly<Record<string, Terms>>;

/** An object's terms as the leader last saw them, and what it owes the object since. The mark `terms` stores it. */
export interface Promised {
  readonly terms: TermsByKey;
  /** The end that it had at first sight, or would have had if it was not spared. */
  readonly firstEnd?: number;
  /** And its sleep, if it had one. */
  readonly firstSleep?: number;
  /** The last notice. It is over at `to`, or one `expiry-notice` after `from` if that is sooner. */
  readonly notice?: {
    readonly from: number;
    readonly to: number;
    /** Set if a jump of the clock gave it, for an end that was still ahead: when the notice before it is over. */
    readonly earlierTo?: number;
    /** How much sleep past a ceiling the terms before it allowed. It may run for that long too. */
    readonly beyond?: number;
  };
  /** Since when it is asleep. */
  readonly asleep?: number;
  /** The span of a `ttl` that is obeyed as typed. */
  readonly typed?: number;
  /** While it ends sooner than it once did, unapproved: when that last changed, and its ceiling and terms before. */
  readonly change?: { readonly at: number; readonly bound: number; readonly terms: TermsByKey };
}

export const NO_END: Promised = { terms: {} };

/** What is known of an object's past. */
export interface Past {
  /** Unset if its earlier terms are unknown. */
  readonly promised?: Promised;
  /** The object before the edit that is being looked at. */
  readonly unedited?: KubeObject;
  readonly approvedAt?: number;
  /** When a guard last held its plan back. */
  readonly heldAt?: number;
  /** When its one notice past a ceiling began, or will. */
  readonly overstayFrom?: number;
  /** How far the cluster's clock has jumped since `promised`. */
  readonly jumpedMs?: number;
}

export function boundUnder(terms: Terms, from = NEVER): number {
  return Math.min(from + terms.most, terms.last);
}

/** When it is deleted, if any sleep begins no sooner than `start`. */
export function deleteUnder(terms: Terms, from: number | undefined, start: number): number {
  const asleepAt = Math.max(dueUnder(terms, from), start);
  return Math.min(asleepAt + (terms.sleep ?? 0), Math.max(boundUnder(terms, from), asleepAt) + (terms.beyond ?? NEVER));
}

/** The end before any notice, if the clock began at `from`. */
export function dueUnder(terms: Terms, from = NEVER): number {
  return Math.min(Math.max(from + terms.span, terms.keep), boundUnder(terms, from));
}
