import { MINUTE, NEVER, SECOND } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { wholeSecond } from '../base/time.js';
import { describePause, type Pause, pauseOver } from '../features/brake/pause.js';
import { awaitsCount, DETACHED } from '../features/scratch/detached.js';
import { isEnd } from '../lifetimes/end.js';
import { sleepMark } from '../model/asleep.js';
import { DEFAULT_TUNING } from '../model/bulletin.js';
import { endedBy } from '../model/ended-by.js';
import { isJob, type Job } from '../model/jobs.js';
import { applyEdit } from '../model/metadata-edit.js';
import { MARKS } from '../model/names.js';
import { isPod, type KubeObject, type ObjectName, type Pod } from '../model/objects.js';
import { contactOf } from '../model/people.js';
import type { Facts, Plan } from '../model/plan.js';
import type { Scope } from '../model/scope.js';
import { type Action, brakeFor, whyBraked } from './restraints.js';
import { factsIn, plansFor, scopeIn, type Snapshot } from './snapshot.js';

export interface Step extends Action {
  readonly at: number;
  /** `because` reads after "since". */
  readonly held: { readonly by: 'pause' | 'brake'; readonly because: string } | undefined;
  readonly contact: string | undefined;
  /** The object, and what goes with it. */
  readonly ends: readonly KubeObject[];
}

/** Plays the controller's part on a snapshot, whose index it changes, as far as `until`. Nobody else does anything. */
export class Timeline {
  readonly #snapshot: Snapshot;
  readonly #until: number;
  /** At the start. */
  readonly #first: [Scope, Plan[]][];
  /** Latest first. An entry whose object is no longer the index's is stale. */
  #queue: Action[] = [];
  /** By the name of an object: the UIDs of those whose planners have asked about it. */
  readonly #askers = new Map<string, Set<string>>();

  constructor(snapshot: Snapshot, until: number) {
    this.#snapshot = snapshot;
    this.#until = until;
    this.#first = [...snapshot.index.all()].map((object) => this.#plan(object, snapshot.now));
  }

  /** The runs that `detached-ttl` will end at a time that only their nodes' counts can tell. */
  undatedRuns(): KubeObject[] {
    const isUndated = (plan: Plan): boolean =>
      isEnd(plan) && plan.reason === DETACHED && plan.clock.is === 'waiting' && plan.earliest < NEVER;
    return this.#first.flatMap(([scope, plans]) =>
      plans.some(isUndated) && awaitsCount(scope.object, factsIn(this.#snapshot)) ? scope.object : [],
    );
  }

  /** Events decide the cause, so they are needed wherever the controller would read them. Gives UIDs. */
  objectsThatNeedEvents(): Set<string> {
    const reads = ({ readsEvents, at }: Plan): boolean => readsEvents === true && at <= this.#until;
    return new Set(this.#first.filter(([, plans]) => plans.some(reads)).map(([{ object }]) => object.uid));
  }

  play(pauses: readonly Pause[]): Step[] {
    const { index, now, bulletin } = this.#snapshot;
    const planned = this.#first.map((each) =>
      this.#snapshot.eventsOf?.(each[0].object) ? this.#plan(each[0].object, now) : each,
    );
    const brake = brakeFor(this.#snapshot, planned);
    this.#queue = planned
      .flatMap(([{ object }, [plan]]) => (plan && plan.at <= this.#until ? { object, plan } : []))
      .sort((a, b) => a.plan.at - b.plan.at)
      .reverse();

    const gap = MINUTE / (bulletin?.maxActionsPerMinute ?? DEFAULT_TUNING.maxActionsPerMinute);
    const steps: Step[] = [];
    let [clock, nextTurn] = [now, now];
    for (let action; (action = this.#queue.pop());) {
      const { object, plan } = action;
      if (index.get(object.uid) !== object) continue;
      clock = Math.max(clock, plan.at);
      const pause = plan.action === 'report' ? undefined : pauseOver(pauses, object, clock);
      const because = pause ? describePause(pause) : whyBraked(action, brake, this.#snapshot, clock);
      const held = because ? ({ by: pause ? 'pause' : 'brake', because } as const) : undefined;
      const ends = endedBy(object, plan, index);
      const wait = held ? 0 : Math.max(nextTurn - clock, 0);
      const at = wholeSecond(clock) + Math.floor(wait / SECOND) * SECOND;
      steps.push({ object, plan, at, held, ends, contact: contactOf(scopeIn(this.#snapshot, object)) });
      if (held) continue;
      nextTurn = clock + wait + gap;
      for (const [scope, plans] of this.#carryOut(action, ends, at)) brake.count(scope.object, plans);
    }
    return steps.sort((a, b) => a.at - b.at);
  }

  /** Gives what is planned anew. */
  #carryOut({ object, plan }: Action, ends: readonly KubeObject[], at: number): [Scope, Plan[]][] {
    const { index } = this.#snapshot;
    const stays = plan.action !== 'delete' && plan.action !== 'force-delete';
    const gone = stays ? [] : ends.map((each): [Scope, Plan[]] => [scopeIn(this.#snapshot, each), []]);
    for (const each of ends) if (!stays || each !== object) index.remove(each);
    if (stays) index.put(after(object, plan, at));

    const uids = new Set([object.uid, ...ends.flatMap((each) => [...(this.#askers.get(keyOf(each)) ?? [])])]);
    const planned = [...uids].flatMap((uid) => {
      const known = index.get(uid);
      // A copy, so that its entry in the queue goes stale.
      const fresh = known && { ...known };
      if (fresh) index.put(fresh);
      return fresh ? [this.#plan(fresh, at)] : [];
    });
    for (const [scope, plans] of planned) {
      // What we have just done is not done twice, whatever the planner makes of its effect.
      const next = plans.find((each) => scope.object.uid !== object.uid || each.action !== plan.action);
      if (next && next.at <= this.#until) this.#enqueue({ object: scope.object, plan: next });
    }
    return [...gone, ...planned];
  }

  #enqueue(action: Action): void {
    const place = this.#queue.findIndex(({ plan }) => plan.at <= action.plan.at);
    this.#queue.splice(place < 0 ? this.#queue.length : place, 0, action);
  }

  /** `now` stays that of the snapshot, since that is when the controller would write its marks. */
  #plan(object: KubeObject, seenAt: number): [Scope, Plan[]] {
    const known = factsIn(this.#snapshot, object);
    const find: Facts['find'] = (name) => {
      const askers = name.namespace ? (this.#askers.get(keyOf(name)) ?? new Set<string>()) : undefined;
      if (askers) this.#askers.set(keyOf(name), askers.add(object.uid));
      return known.find(name);
    };
    const scope = scopeIn(this.#snapshot, object);
    return [
      scope,
      plansFor(scope, { ...known, find, firstSeen: (_, since = seenAt) => since }).filter(
        ({ foretold, isFollowUp }) => !foretold && !isFollowUp,
      ),
    ];
  }
}

function keyOf(name: ObjectName): string {
  return `${name.namespace} ${nameOf(name)}`;
}

/** The object once it has been failed, reported or put to sleep. */
function after(object: KubeObject, { action, reason, because }: Plan, at: number): KubeObject {
  if (action === 'sleep') {
    const mark = sleepMark(object, { since: at, until: NEVER, isFinal: false }, '');
    return applyEdit(object, { annotations: { [MARKS.asleep]: mark } });
  }
  if (isJob(object) && action === 'fail') {
    const job: Job = { ...object, finished: true, failed: true, endedAt: at, wantsPods: false };
    return job;
  }
  if (!isPod(object)) return object;
  const ending = { reason: undefined, reportSays: because, reportedAt: at };
  const failed = { phase: 'Failed', cutShort: true, endedAt: at, ending, startup: undefined };
  const pod: Pod = { ...object, reportedFor: reason, ...(action === 'fail' && failed) };
  return pod;
}
