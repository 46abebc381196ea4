import { MINUTE, NEVER, SECOND } from '../../base/duration.js';
import { formatTime } from '../../base/time.js';
import type { Context, Reconciler } from '../../engine/context.js';
import { editVersion } from '../../kube/edit-metadata.js';
import { WorkQueue } from '../../kube/queue/work-queue.js';
import { changes, type MetadataEdit } from '../../model/metadata-edit.js';
import { MARKS } from '../../model/names.js';
import { controllerOf, isTerminating, type KubeObject } from '../../model/objects.js';
import type { Moment, Plan, Promised } from '../../model/plan.js';
import { holdsCopiedSettings, type Scope } from '../../model/scope.js';
import { describeEnd, promisedOn, toPromise } from '../notice.js';

/** Often enough that the Event, which a cluster keeps for an hour, is always there. */
const RENEW_EVERY_MS = 15 * MINUTE;
/** Something that strips a mark must not draw us into a hot loop. */
const BETWEEN_WRITES_MS = 5 * SECOND;

interface Memory extends Promised {
  readonly writtenAt?: number;
}

/** Tells users when a lifetime ends, and keeps the marks that say what they have been promised. */
export class Lifetimes implements Reconciler {
  readonly #context: Context;
  readonly #plansOf: (scope: Scope) => readonly Plan[];
  readonly #queue: WorkQueue;
  readonly #memories = new Map<string, Memory>();

  constructor(context: Context, plansOf: (scope: Scope) => readonly Plan[]) {
    this.#context = context;
    this.#plansOf = plansOf;
    this.#queue = new WorkQueue({ ...context, name: 'notices', concurrency: 4, handle: (uid) => this.#announce(uid) });
  }

  /** For the planners. */
  recall({ uid }: KubeObject): Partial<Moment> | undefined {
    const promised = this.#memories.get(uid);
    return promised && { promised };
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (after || !before) return;
    this.#queue.cancel(before.uid);
    this.#memories.delete(before.uid);
  }

  planned(scope: Scope, plans: readonly Plan[]): void {
    const { events } = this.#context;
    const { object } = scope;
    // A Deployment copies its marks to its ReplicaSets, and would put back each that we took off.
    if (controllerOf(object) && holdsCopiedSettings(object)) return;
    const hasMarks = this.#memories.has(object.uid) || Object.values(promisedOn(object)).some(Boolean);
    if (!hasMarks && !plans.some(({ notice, kept }) => notice ?? kept)) return;
    const now = this.#context.now();
    this.#review(scope, plans, now);
    this.#queue.add(object.namespace, object.uid);
    const plan = plans.find(({ reason }) => reason === 'TtlExpired');
    // Until a mark that is needed has been written, the time moves with the clock.
    if (plan?.notice && (plan.notice.mark !== 'needed' || plan.notice.from > now)) {
      events.record(object, 'Normal', 'TtlSet', describeEnd(scope, plan));
    }
  }

  /** Remembers what stands, and gives what the marks should say. A new notice stands only once it is written. */
  #review({ object, mode }: Scope, plans: readonly Plan[], now: number): Promised {
    const memory = this.#memories.get(object.uid);
    const known = promisedOn(object, memory);
    const wanted = mode === 'enforce' ? toPromise(plans, known, now) : {};
    const expires = wanted.expires === known.expires ? known.expires : undefined;
    if (memory ?? expires ?? wanted.postponedTo)
      this.#memories.set(object.uid, { ...memory, postponedTo: wanted.postponedTo, expires });
    return wanted;
  }

  async #announce(uid: string): Promise<number | undefined> {
    const { cache, events } = this.#context;
    const object = cache.index.get(uid);
    if (!object || isTerminating(object)) return undefined;
    const scope = cache.scopeOf(object);
    const plans = this.#plansOf(scope);
    // Read once: a notice that began between two readings would pass for written.
    const now = this.#context.now();
    const wanted = this.#review(scope, plans, now);
    if (changes(object, editFor(wanted))) return this.#write(object, wanted);

    const [plan] = plans.filter(({ notice }) => notice).sort((a, b) => a.at - b.at);
    if (!plan?.notice || plan.notice.from > now) return (plan?.notice?.from ?? NEVER) - now;
    if (plan.at > now) events.record(object, 'Warning', 'ExpiresSoon', describeEnd(scope, plan));
    return RENEW_EVERY_MS;
  }

  async #write(object: KubeObject, wanted: Promised): Promise<number> {
    const { cache, now } = this.#context;
    const wait = (this.#memories.get(object.uid)?.writtenAt ?? 0) + BETWEEN_WRITES_MS - now();
    if (wait > 0) return wait;
    await editVersion(this.#context, object, editFor(wanted));
    if (cache.index.get(object.uid)) this.#memories.set(object.uid, { ...wanted, writtenAt: now() });
    return BETWEEN_WRITES_MS;
  }
}

function editFor({ expires, postponedTo }: Promised): MetadataEdit {
  const text = (time: number | undefined): string | undefined => (time === undefined ? undefined : formatTime(time));
  return { annotations: { [MARKS.expires]: text(expires), [MARKS.postponedTo]: text(postponedTo) } };
}
