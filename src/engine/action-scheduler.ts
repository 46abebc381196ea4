import { MINUTE, NEVER, SECOND } from '../base/duration.js';
import { shorten } from '../base/text.js';
import { ApiError, NotSent, skipRefusal } from '../kube/api/api-error.js';
import { isPod, type KubeObject, namespaceOf } from '../model/objects.js';
import type { Plan } from '../model/plan.js';
import type { Mode, Scope } from '../model/scope.js';
import type { Actions } from './actions.js';
import type { Context, Reconciler } from './context.js';
import type { Guard, Hold, Wake } from './guards.js';
import { Holds } from './holds.js';
import { ObjectQueue, ObjectMemory } from './per-object.js';
import type { Confirmed, Planning } from './planning.js';

/** Each waits for two shared reads before its write, and the more wait together, the fewer reads there are. */
const OPEN_ACTIONS = 128;
/** Each retry takes a turn from the limit, and a policy is slow to change. */
const AFTER_REFUSAL_MS = 2 * MINUTE;
/** By the end of reads that took longer, the first of them may no longer be true. */
const READS_STAY_GOOD_MS = 10 * SECOND;
/** The cache and the live reads disagree, and either may be the newer. */
const WHILE_IN_DOUBT_MS = SECOND;

/** A report that leaves no trace on its object is made again after as long as it has been overdue. */
const BETWEEN_REPORTS_MS = { least: 5 * SECOND, most: 15 * MINUTE };

/** A plan that was tried, and has left the object as it was. */
interface Cooldown {
  readonly resourceVersion: string;
  readonly spared: string | undefined;
  readonly retryAt: number;
}

/** A plan that live reads have confirmed. */
interface Attempt extends Confirmed {
  readonly plan: Plan;
  readonly readFrom: number;
  readonly cachedMode: Mode;
}

/**
 * Holds one timer for each object that has a plan. Plans that are due start at even intervals, with namespaces taking
 * turns: a burst would let one namespace spend the whole minute's budget before another could ask.
 */
export class ActionScheduler implements Reconciler {
  readonly #context: Context;
  readonly #actions: Actions;
  readonly #planning: Planning;
  readonly #guards: readonly Guard[];
  readonly #holds: Holds;
  readonly #queue: ObjectQueue;
  /** Versions that we have acted on, while the cache still shows them. */
  readonly #done = new WeakSet<KubeObject>();
  /** By plan, so that one refused plan holds up no other. */
  readonly #cooldowns: ObjectMemory<Map<Plan['id'], Cooldown>>;

  constructor(context: Context, actions: Actions, planning: Planning, guards: readonly Guard[]) {
    this.#context = context;
    this.#actions = actions;
    this.#planning = planning;
    this.#guards = guards;
    this.#holds = new Holds(context, guards);
    this.#cooldowns = new ObjectMemory(context);
    const limits = { concurrency: OPEN_ACTIONS, leastConcurrency: 2 };
    this.#queue = new ObjectQueue(context, { name: 'actions', ...limits }, (scope) => this.#act(scope));
  }

  notice({ object }: Scope, plans: readonly Plan[]): void {
    const wait = Math.min(...plans.map((plan) => Math.max(plan.at, this.#retryAt(object, plan)))) - this.#context.now();
    if (wait > 0) this.#holds.remove(object);
    this.#queue.put(object, wait);
  }

  readonly wake: Wake = (only) => {
    for (const object of this.#holds.in(only)) this.#queue.put(object);
  };

  lastHeldAt(object: KubeObject): number | undefined {
    return this.#holds.lastHeldAt(object);
  }

  /** A change to the object is worth a new try, except while it shows our own report of the refusal. */
  #retryAt(object: KubeObject, { id, action, spared }: Plan): number {
    const cooldown = this.#cooldowns.get(object.uid)?.get(id);
    if (cooldown?.spared !== spared) return 0;
    const reported = action === 'fail' && isPod(object) && object.reportedFor !== undefined;
    return cooldown && (reported || cooldown.resourceVersion === object.resourceVersion) ? cooldown.retryAt : 0;
  }

  #coolDown({ uid, resourceVersion }: KubeObject, { id, spared }: Plan, wait = AFTER_REFUSAL_MS): void {
    const cooldowns = this.#cooldowns.get(uid) ?? new Map<Plan['id'], Cooldown>();
    this.#cooldowns.set(uid, cooldowns.set(id, { resourceVersion, spared, retryAt: this.#context.now() + wait }));
  }

  #firstHold(scope: Scope, plan: Plan): Hold | undefined {
    for (const guard of this.#guardsOf(scope, plan)) {
      const hold = guard.holds?.(scope, plan);
      if (hold) return hold;
    }
    return undefined;
  }

  #guardsOf({ mode }: Scope, { action }: Plan): readonly Guard[] {
    return mode === 'enforce' && action !== 'report' ? this.#guards : [];
  }

  /** Of an object's plans that are due, the first that no guard holds; or else the wait until there may be one. */
  #choose(scope: Scope): Plan | number {
    const { object } = scope;
    const now = this.#context.now();
    let next = NEVER;
    let held: [Plan, Hold] | undefined;
    for (const plan of this.#planning.plansFor(scope).sort((a, b) => a.at - b.at)) {
      const at = Math.max(plan.at, this.#retryAt(object, plan));
      const hold = at <= now ? this.#firstHold(scope, plan) : undefined;
      if (at <= now && !hold) return plan;
      if (hold) held ??= [plan, hold];
      next = Math.min(next, hold?.retryAt ?? at);
    }
    if (held) next = Math.min(next, this.#holds.add(object, ...held));
    else this.#holds.remove(object);
    return next - now;
  }

  async #act(scope: Scope): Promise<number | undefined> {
    const { cache, tuning, now } = this.#context;
    const { object } = scope;
    const next = this.#done.has(object) ? NEVER : this.#choose(scope);
    if (typeof next === 'number') return next;
    this.#queue.pause(MINUTE / tuning.maxActionsPerMinute);

    let attempt: Attempt | number;
    try {
      attempt = await this.#prepare(object, next);
    } catch (error) {
      // One API is down, or a right is missing. If the API server itself is away, no Event gets through either.
      if (error instanceof ApiError && error.code !== 429 && cache.modeOf(namespaceOf(object)) === 'enforce') {
        const unseen = `what it rests on cannot be read: ${shorten(error.message, 300)}`;
        this.#holds.add(object, next, { retryAt: now(), unseen });
      }
      throw error;
    }
    return typeof attempt === 'number' ? attempt : (this.#waitBefore(attempt) ?? this.#carryOut(attempt, next));
  }

  /** Makes the live reads. Gives the wait, if they call it off. */
  async #prepare(object: KubeObject, next: Plan): Promise<Attempt | number> {
    const { cache, now } = this.#context;
    const [readFrom, cachedMode] = [performance.now(), cache.modeOf(namespaceOf(object))];
    const { scope, plan, events } = await this.#planning.confirm(object, next);
    // The cache is behind. As a rule its next event brings us back; a change that was undone may bring none.
    if (!plan || plan.at > now()) {
      this.#holds.remove(object);
      return Math.min((plan?.at ?? Infinity) - now(), MINUTE);
    }
    const attempt = { scope, plan, events, readFrom, cachedMode };
    return (await this.#askGuards(attempt, 'confirm')) ?? (await this.#askGuards(attempt, 'beforeWrite')) ?? attempt;
  }

  /** Gives the wait, if one of them holds it. */
  async #askGuards({ scope, plan }: Attempt, step: 'confirm' | 'beforeWrite'): Promise<number | undefined> {
    for (const guard of this.#guardsOf(scope, plan).toReversed()) {
      const hold = await guard[step]?.(scope, plan);
      if (hold) return this.#holds.add(scope.object, plan, hold) - this.#context.now();
    }
    return undefined;
  }

  /** With nothing awaited until the write: while we read, the cache may have heard of something newer than the answers. */
  #waitBefore({ scope, plan, events, readFrom, cachedMode }: Attempt): number | undefined {
    const { cache, now } = this.#context;
    const { object } = scope;
    const hold = this.#firstHold(scope, plan);
    if (hold) return this.#holds.add(object, plan, hold) - now();
    if (performance.now() - readFrom > READS_STAY_GOOD_MS) throw new NotSent('the reads before it took too long');
    if (cache.modeOf(namespaceOf(object)) !== cachedMode) return 0;
    const cached = this.#planning.askAgain(object, plan, events);
    const agrees = cached && cached.at <= now() && (cached.action === plan.action || plan.action === 'report');
    if (!agrees) return WHILE_IN_DOUBT_MS;
    return this.#guardsOf(scope, plan).some((guard) => guard.isReady?.(scope, plan) === false) ? 0 : undefined;
  }

  async #carryOut(attempt: Attempt, next: Plan): Promise<number | undefined> {
    const { scope, plan } = attempt;
    const { object } = scope;
    this.#holds.remove(object);
    const recheck = async (): Promise<void> => {
      const wait = (await this.#askGuards(attempt, 'beforeWrite')) ?? this.#waitBefore(attempt);
      if (wait !== undefined) throw new NotSent('it was called off between its two writes', WHILE_IN_DOUBT_MS);
    };
    const done = await this.#actions.carryOut(scope, plan, recheck).catch(skipRefusal);
    if (done?.action !== plan.action) {
      this.#coolDown(object, next);
      return 0;
    }
    if (plan.action === 'report' && !isPod(object)) {
      const { least, most } = BETWEEN_REPORTS_MS;
      this.#coolDown(object, next, Math.min(Math.max(this.#context.now() - plan.at, least), most));
      return 0;
    }
    if (scope.mode === 'enforce') this.#done.add(object);
    return undefined;
  }
}
