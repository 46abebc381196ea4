import type { Facts, Plan } from '../model/plan.js';
import type { Reason } from '../model/reasons.js';
import { resolve, type Resolved, type Scope } from '../model/scope.js';
import type { SettingKey } from '../model/settings.js';

/** One way in which a setting ends an object. It says when its time begins, and `endOf` works out the rest. */
export interface Lifetime {
  readonly key: SettingKey;
  readonly reason: Reason;
  /** The ceilings that bound it, besides that on its setting. The one on `ttl` counts from the object's creation. */
  readonly cappedBy?: readonly SettingKey[];
  /** Typed on the object itself, with its end still ahead, it takes no notice. */
  readonly isObeyedAsTyped?: true;
  /** A parent or Namespace that has a `sleep` sleeps before the delete. */
  readonly endsInSleep?: true;
  /** Undefined if it does not apply to this object. Asked at each change to any object, so that answer must be cheap. */
  clock(scope: Scope, facts: Facts): Clock | undefined;
  /** How long it lasts, where that is more than the value of its key. */
  setting?(scope: Scope, facts: Facts): Resolved<number> | undefined;
  /** Why it leaves alone an object that one might expect it to end, as a clause. */
  whyPassedOver?(scope: Scope): string | undefined;
  /** Why its key does nothing on this very object, and what to use. It reads after the key's name. */
  whyVoid?(scope: Scope): string | undefined;
}

/** `spared` is for what would have ended by now, or will again, but for something that uses it. */
export type Clock = Running | Waiting | { readonly is: 'spared'; readonly from: number; readonly why: string };

interface Running extends Pick<Plan, 'restsOn' | 'readsWorkloads' | 'unless' | 'graceSeconds'> {
  readonly is: 'running';
  readonly from: number;
  /** What `from` is, if that can move. It reads after "after". */
  readonly after?: string;
  /** The cause of the end, as a clause. `ttl` is the lifetime's length in words. */
  readonly because: (ttl: string, terms: { readonly key: SettingKey; readonly from: number }) => string;
  /** What could not be observed is not idleness. That puts the end off, though not past a ceiling. */
  readonly doubt?: (from: number, span: number) => Doubt | undefined;
}

export interface Doubt {
  readonly until: number;
  /** A clause that reads after "since". */
  readonly why: string;
}

interface Waiting {
  readonly is: 'waiting';
  /** What will start it. It reads after "after". */
  readonly until: string;
  /** Why that has not happened, as a clause. */
  readonly why?: string;
}

export function settingOf(lifetime: Lifetime, scope: Scope, facts: Facts): Resolved<number> | undefined {
  return lifetime.setting ? lifetime.setting(scope, facts) : (resolve(scope, lifetime.key) as Resolved<number>);
}
