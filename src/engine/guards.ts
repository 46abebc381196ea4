import { MINUTE } from '../base/duration.js';
import type { EventType } from '../kube/events.js';
import type { Plan } from '../model/plan.js';
import type { Reason } from '../model/reasons.js';
import type { Scope } from '../model/scope.js';

/** A hold is looked at again this often, which keeps its Event alive. */
export const RENEW_HOLD_MS = 15 * MINUTE;

/** Why a plan that is due is not carried out yet. */
export interface Hold {
  /** When to ask again, unless the object changes or the guard wakes it before. */
  readonly retryAt: number;
  /** For a hold that users are told of: the label of the gauge, and the Event. */
  readonly shown?: { readonly by: string; readonly type: EventType; readonly reason: Reason; readonly because: string };
  /** What the plan rests on and we do not see, as a clause after "since". Users are told if that lasts. */
  readonly unseen?: string;
}

/** Asked in order about each planned delete and fail under `enforce`. The first hold wins, and a guard that throws holds. */
export interface Guard {
  /** The `by` of the holds that it shows, whose gauge begins at zero. */
  readonly shownBy?: string;
  /** Before the plan takes its turn, and again just before each write, with nothing awaited in between. */
  holds?(scope: Scope, plan: Plan): Hold | undefined;
  /** After the plan's own live reads. It may read too. These go last guard first, so that the first's read is the freshest. */
  confirm?(scope: Scope, plan: Plan): Promise<Hold | undefined>;
  /** The last read of all, before each of the plan's writes. */
  beforeWrite?(scope: Scope, plan: Plan): Promise<Hold | undefined>;
  /** Just before a write: whether what `confirm` has prepared still stands. If not, the plan takes a new turn. */
  isReady?(scope: Scope, plan: Plan): boolean;
}

/** Has what is held in a namespace, or everywhere, be looked at again. */
export type Wake = (namespace?: string) => void;
