import { isDeepStrictEqual } from 'node:util';
import { MINUTE, NEVER, SECOND } from '../base/duration.js';
import { formatTime } from '../base/time.js';
import type { Context, Reconciler } from '../engine/context.js';
import type { Guard, Hold } from '../engine/guards.js';
import { MarkKeeper } from '../engine/mark-keeper.js';
import { ObjectMemory, ObjectQueue } from '../engine/per-object.js';
import { topParentsIn } from '../model/keep-advice.js';
import { idOf, isNamedKind, KINDS } from '../model/kinds.js';
import { LEDGER_LEASE, MARKS } from '../model/names.js';
import { isRevived, isTerminating, type KubeObject, namespaceOf } from '../model/objects.js';
import type { Plan } from '../model/plan.js';
import { withProfile } from '../model/profiles.js';
import { type Scope, scopeOf } from '../model/scope.js';
import { NO_END, type Past } from '../model/terms.js';
import { isPlentiful } from '../model/worth-keeping.js';
import { metrics, readAtScrape } from '../telemetry/metrics.js';
import { describeEnd, isAnnounced, isUnexpected, warnedFrom } from './announce.js';
import { type End, isEnd, promisedBy } from './end.js';
import { markFor, promisedOn } from './mark.js';

/** Often enough that the Event, which a cluster keeps for an hour, is always there. */
const RENEW_EVERY_MS = 15 * MINUTE;
/** Those that end first. One that is left out can only gain by it, and only if it loses its mark in an outage. */
const MOST_OVERSTAYS_HANDED_ON = 1000;
const MOST_PARENTS_WARNED = 50;

interface Remembered extends Past {
  /** Its last notice is in no mark yet. */
  isUnstored?: boolean;
}

/** Remembers each object's terms and notice, keeps the marks that store them, and tells users of its end. */
export class Notices implements Reconciler, Guard {
  readonly #context: Context;
  readonly #plansOf: (scope: Scope) => readonly Plan[];
  readonly #queue: ObjectQueue;
  readonly #marks: MarkKeeper;
  /** An object that is not here has been seen to have no end. */
  readonly #pasts: ObjectMemory<Remembered>;
  readonly #capped: ObjectMemory<true>;

  constructor(context: Context, plansOf: (scope: Scope) => readonly Plan[]) {
    this.#context = context;
    this.#plansOf = plansOf;
    [this.#pasts, this.#capped] = [new ObjectMemory(context), new ObjectMemory(context)];
    this.#queue = new ObjectQueue(context, { name: 'notices', concurrency: 8 }, (scope) => this.#announce(scope));
    this.#marks = new MarkKeeper(context);
    readAtScrape(metrics.cappedObjects, context.signal, () => this.#capped.size);
    context.publish(() => ({ overstays: this.#overstays() }));
  }

  /** Before the first object is planned. */
  takeOver(): void {
    const { cache, client, lastLeader } = this.#context;
    for (const object of cache.index.all()) this.#inherit(object);
    if (!lastLeader || lastLeader.bulletin.overstays) return;
    client.delete(KINDS.Lease, { ...cache.installation, name: LEDGER_LEASE }).catch(() => undefined);
  }

  pastOf({ uid }: KubeObject): Remembered {
    return this.#pasts.get(uid) ?? { promised: NO_END };
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const { cache, key } = this.#context;
    if (!after) return;
    const unedited = isRevived(before, after) ? undefined : (before ?? this.#passedOver(after));
    this.#pasts.set(after.uid, unedited ? { ...this.pastOf(after), unedited } : { promised: promisedOn(after, key) });
    const { kind, name, createdAt: madeAt = 0 } = after;
    const isAsMade = !before && editTimeOf(after) <= madeAt;
    if (kind !== 'Namespace' || !(isAsMade || editTimeOf(after) > editTimeOf(before))) return;
    // The watch of Namespaces has lagged, and these were born under the terms that it only now shows.
    for (const { uid, createdAt = 0 } of cache.index.inNamespace(name))
      if (isAsMade || createdAt > editTimeOf(after)) this.#pasts.set(uid, {});
  }

  notice(scope: Scope, plans: readonly Plan[]): void {
    const { object } = scope;
    const { uid, annotations } = object;
    const [promised, ends] = [promisedBy(plans), plans.filter(isEnd)];
    const past = this.pastOf(object);
    const isUnstored = promised.notice !== past.promised?.notice || past.isUnstored;
    if (promised === NO_END) this.#pasts.delete(uid);
    else this.#pasts.set(uid, { promised, overstayFrom: ends[0]?.overstay?.from, isUnstored });
    if (plans.some(({ setting }) => setting?.cappedBy)) this.#capped.set(uid, true);
    else this.#capped.delete(uid);

    const isMarked = (annotations?.[MARKS.terms] ?? annotations?.[MARKS.expires]) !== undefined;
    if (isMarked || promised !== NO_END || ends.some(isAnnounced)) this.#queue.put(object);
    const [first] = ends.filter(({ reason, at }) => reason === 'TtlExpired' && at < NEVER);
    const { cache, events, now } = this.#context;
    // Once a sleep is due, other Events speak of it.
    if (first && !first.sleep?.since && !(first.sleep && first.at <= now()))
      events.record(object, 'Normal', 'TtlSet', describeEnd(scope, first, topParentsIn(scope, cache.index)));
  }

  /** A notice that nobody could see is none. A ceiling holds all the same, since a tenant can make a write fail. */
  holds({ object }: Scope, plan: Plan): Hold | undefined {
    const now = this.#context.now();
    if (!isEnd(plan) || plan.at === plan.due || !this.pastOf(object).isUnstored) return undefined;
    return now < (plan.overstay?.to ?? NEVER)
      ? { retryAt: now + SECOND, unseen: 'its notice could not be written on it' }
      : undefined;
  }

  /** An object with no mark of ours had an end under the last leader only if its flags or profiles gave it one. */
  #inherit(object: KubeObject): void {
    const { cache, key, lastLeader, jumpedMs } = this.#context;
    const { uid, kind, createdAt = 0 } = object;
    const overstayFrom = jumpedMs > 0 ? undefined : lastLeader?.bulletin.overstays?.[uid];
    const promised = promisedOn(object, key);
    this.#pasts.set(uid, { promised, overstayFrom, jumpedMs });
    if (!lastLeader || createdAt > lastLeader.renewedAt) return;
    const { flags, bulletin } = lastLeader;
    const wasNamed = bulletin.kinds?.some((each) => each.role !== 'dropped' && idOf(each.group, each.kind) === kind);
    // Any mark on it is from an earlier time in which its kind was named.
    if (isNamedKind(kind) && !wasNamed) this.#pasts.delete(uid);
    else if (!promised) {
      const [namespace, profiles] = [cache.namespace(namespaceOf(object)), bulletin.profiles ?? []];
      const isAsNow = isDeepStrictEqual(namespace && withProfile(namespace, profiles).profile, namespace?.profile);
      if (isAsNow && isDeepStrictEqual(flags, cache.installation.flags)) return;
      const scope = scopeOf(object, cache.index, namespace, { ...cache.installation, flags, profiles });
      this.#pasts.set(uid, { overstayFrom, promised: promisedBy(this.#plansOf(scope)) });
    }
  }

  /** The object as it was, if it is only new to the cache: its namespace has opted in, or it had no key of ours. */
  #passedOver(object: KubeObject): KubeObject | undefined {
    const { cache } = this.#context;
    const { kind, namespace, createdAt = 0 } = object;
    if (!cache.isFetching(namespace)) {
      return isPlentiful(kind) && editTimeOf(object) > createdAt ? { ...object, annotations: undefined } : undefined;
    }
    const [madeAt, editedAt] = [cache.namespace(namespace)?.createdAt ?? 0, editTimeOf(cache.namespace(namespace))];
    return editedAt > madeAt && createdAt <= editedAt ? object : undefined;
  }

  #overstays(): Record<string, number> {
    const all: [string, number][] = [];
    for (const [uid, { overstayFrom }] of this.#pasts) if (overstayFrom) all.push([uid, overstayFrom]);
    return Object.fromEntries(all.sort((a, b) => a[1] - b[1]).slice(0, MOST_OVERSTAYS_HANDED_ON));
  }

  async #announce(scope: Scope): Promise<number | undefined> {
    const { key, now } = this.#context;
    const { object } = scope;
    if (isTerminating(object)) return undefined;
    const ends = this.#plansOf(scope).filter(isEnd);
    const { promised = NO_END } = this.pastOf(object);
    const end = ends.some(isUnexpected) ? Math.min(...ends.map(({ at }) => at)) : NEVER;
    const annotations = {
      [MARKS.terms]: promised === NO_END ? undefined : markFor(object, promised, key),
      [MARKS.expires]: end < NEVER ? formatTime(end) : undefined,
      [MARKS.postponedTo]: undefined,
    };

    const [first] = ends.filter(isAnnounced);
    const soonAt = first ? warnedFrom(scope, first) : NEVER;
    if (first && soonAt <= now() && first.at > now()) this.#warn(scope, first);
    // An object that cannot be written to, and so cannot be put to sleep, passes its ceiling with no change.
    const known = this.#pasts.get(object.uid);
    if (known && first?.overstay) this.#pasts.set(object.uid, { ...known, overstayFrom: first.overstay.from });
    // On any version, since a new pod changes several times a second.
    const wait = await this.#marks.keep(object, annotations);
    const past = this.#pasts.get(object.uid);
    if (past && !wait && promised.notice === past.promised?.notice) past.isUnstored = false;
    const sleepsIn = first?.action === 'sleep' && first.at > now() ? first.at - now() : NEVER;
    return Math.min(wait ?? NEVER, sleepsIn, soonAt > now() ? soonAt - now() : RENEW_EVERY_MS);
  }

  /** Those who work in a Namespace look at their own parents, and may edit only those. */
  #warn(scope: Scope, end: End): void {
    const { cache, events } = this.#context;
    const { object } = scope;
    const parents = topParentsIn(scope, cache.index);
    events.record(object, 'Warning', 'ExpiresSoon', describeEnd(scope, end, parents));
    for (const parent of parents.slice(0, MOST_PARENTS_WARNED))
      events.record(parent, 'Warning', 'ExpiresSoon', describeEnd(scope, end, [parent]));
  }
}

function editTimeOf(object: KubeObject | undefined): number {
  return object?.provenance?.editedAt ?? 0;
}
