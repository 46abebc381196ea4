// What people are told of, and when.
import { NEVER } from '../../base/duration.js';
import { nameOf, printable, shorten } from '../../base/text.js';
import { latest } from '../../base/time.js';
import { adviceFor, describeEnd, isAnnounced, warnedFrom } from '../../lifetimes/announce.js';
import { type End, isEnd, sleepEndIn } from '../../lifetimes/end.js';
import { givenAt } from '../../lifetimes/notice.js';
import { topParentsIn } from '../../model/keep-advice.js';
import type { ObjectIndex } from '../../model/object-index.js';
import { isLive, namespaceOf } from '../../model/objects.js';
import { contactOf } from '../../model/people.js';
import { describeHold, describePlan, describeSleep } from '../../model/plan-text.js';
import type { Plan } from '../../model/plan.js';
import { resolve, type Scope } from '../../model/scope.js';
import { dueUnder } from '../../model/terms.js';

const MAX_MESSAGE_LENGTH = 1024;

export interface News {
  readonly uid: string;
  readonly namespace: string;
  readonly object: string;
  readonly event: 'notice' | 'sleep' | 'brake' | 'delete';
  /** When that began, or happened. */
  readonly at: number;
  /** What comes next, and when. */
  readonly next?: { readonly action: Plan['action']; readonly at: number };
  readonly contact: string | undefined;
  readonly message: string;
  /** The command that deals with it. */
  readonly advice?: string;
}

interface Moment {
  readonly now: number;
  readonly index: ObjectIndex;
  /** Why the brake holds a plan that is due. */
  readonly whyBraked: (plan: Plan) => string | undefined;
}

/** What stands for this object now: a sleep, and a notice or the brake. `changesAt` is when time alone next alters that. */
export function standingOf(scope: Scope, plans: readonly Plan[], moment: Moment): { news: News[]; changesAt: number } {
  const { object } = scope;
  const { now, index, whyBraked } = moment;
  const [end] = plans.filter(isEnd).filter((each) => isWorthTelling(scope, each));
  if (!end) return { news: [], changesAt: NEVER };
  const { promised, at, action } = end;
  const from = latest([warnedFrom(scope, end), object.createdAt, givenAt(promised?.notice), promised?.change?.at]);
  const asleep = sleepEndIn(plans)?.sleep;
  if (from > now && !asleep) return { news: [], changesAt: from };

  const inside = topParentsIn(scope, index);
  const [next, advice, braked] = [{ action, at }, adviceFor(scope, end, inside), at <= now && whyBraked(end)];
  const news: News[] = [];
  if (asleep) {
    const sleep = about(scope, 'sleep', asleep.since ?? now, describeSleep(object, asleep));
    news.push({ ...sleep, next: { action: 'delete', at: asleep.until }, advice: asleep.wake });
  }
  if (braked) news.push({ ...about(scope, 'brake', at, describeHold(object, end, braked)), next });
  // The news of a sleep that is shorter than a notice has said it all.
  else if (from <= now && from > (asleep?.since ?? 0))
    news.push({ ...about(scope, 'notice', from, describeEnd(scope, end, inside)), next, advice });
  return { news, changesAt: from > now ? from : at };
}

/** Of a delete that follows a notice, a sleep or the brake. */
export function newsOfDelete(scope: Scope, plan: Plan, now: number): News | undefined {
  const follows = plan.action === 'delete' && isEnd(plan) && isWorthTelling(scope, plan);
  return follows ? about(scope, 'delete', now, describePlan(scope.object, plan, false)) : undefined;
}

/** An end that moves away is told again only once the time that people were given has passed. */
export function isNews({ next }: News, told: News, now: number): boolean {
  const [at = 0, toldAt = 0] = [next?.at, told.next?.at];
  return told.event === 'notice' && (at < toldAt || (at > toldAt && toldAt <= now));
}

/** Whoever creates something with a lifetime that is shorter than a notice knows when it ends. */
export function isWorthTelling(scope: Scope, end: End): boolean {
  const { object, mode } = scope;
  const { terms, promised, brakeableUntil, sleep } = end;
  if (mode !== 'enforce' || !isLive(object) || !(isAnnounced(end) || sleep?.since)) return false;
  const notice = resolve(scope, 'expiry-notice').value ?? NEVER;
  const [due, firstEnd = NEVER] = [dueUnder(terms, terms.from), promised?.firstEnd];
  const isShort = firstEnd - (object.createdAt ?? 0) < notice && due - (terms.from ?? 0) < notice;
  return !isShort || due < firstEnd || brakeableUntil !== undefined;
}

function about(scope: Scope, event: News['event'], at: number, text: string): News {
  const { object } = scope;
  const contact = contactOf(scope);
  return {
    uid: object.uid,
    namespace: namespaceOf(object),
    object: printable(nameOf(object)),
    event,
    at,
    contact: contact && printable(contact),
    message: shorten(printable(text), MAX_MESSAGE_LENGTH),
  };
}
