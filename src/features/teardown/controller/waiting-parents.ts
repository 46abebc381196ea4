import { MINUTE, SECOND } from '../../../base/duration.js';
import { commandLine, shorten } from '../../../base/text.js';
import type { Context } from '../../../engine/context.js';
import { ObjectMemory } from '../../../engine/per-object.js';
import type { FairLimiter } from '../../../kube/queue/fair-limiter.js';
import { controllerOf, hasOurFinalizer, type Parent, type KubeObject } from '../../../model/objects.js';
import type { Scope } from '../../../model/scope.js';
import { metrics, readAtScrape } from '../../../telemetry/metrics.js';
import { describeWait, isOverdue, stopWaiting } from '../messages.js';
import { treeOf } from '../teardown.js';

const FIRST_NOTICE_MS = 2 * SECOND;
const LONGEST_SILENCE_MS = 5 * MINUTE;

export interface Wait {
  readonly deletedAt: number;
  /** When this process first saw the parent due. */
  readonly dueSince: number;
  nextNoticeAt: number;
}

/** The teardowns under way, and what users and monitoring are told about them. */
export class WaitingParents {
  readonly #context: Context;
  readonly #requests: FairLimiter;
  readonly #waits: ObjectMemory<Wait>;
  readonly #refused: ObjectMemory<true>;

  constructor(context: Context, requests: FairLimiter) {
    this.#context = context;
    this.#requests = requests;
    [this.#waits, this.#refused] = [new ObjectMemory(context), new ObjectMemory(context)];
    const { signal, now } = context;
    const longest = (): number =>
      [...this.#waits.values()].reduce((most, { deletedAt }) => Math.max(most, now() - deletedAt), 0) / SECOND;
    readAtScrape(metrics.waitingParents, signal, () => this.#waits.size);
    readAtScrape(metrics.refusedReleases, signal, () => this.#refused.size);
    readAtScrape(metrics.longestWait, signal, longest);
  }

  enter({ uid, deletedAt = 0 }: Parent): Wait {
    const now = this.#context.now();
    const wait = this.#waits.get(uid) ?? { deletedAt, dueSince: now, nextNoticeAt: now + FIRST_NOTICE_MS };
    this.#waits.set(uid, wait);
    return wait;
  }

  leave(uid: string): void {
    this.#waits.delete(uid);
    this.#refused.delete(uid);
  }

  /** Says what a top parent is waiting for, at growing intervals. */
  explain(scope: Scope<Parent>, wait: Wait, holders: readonly KubeObject[], doubt?: string): void {
    const { cache, events } = this.#context;
    const { object: parent, owners } = scope;
    const now = this.#context.now();
    if (now < wait.nextNoticeAt) return;
    wait.nextNoticeAt = now + Math.min(Math.max(now - wait.dueSince, FIRST_NOTICE_MS), LONGEST_SILENCE_MS);
    // While our own requests queue, most parents are waiting for us, and an Event for each would only slow that down.
    if (this.#requests.backlog > 0 && now - wait.dueSince < MINUTE) return;
    const speaksThroughOwner = controllerOf(parent) && this.#waits.has(owners[0]?.uid ?? '');
    if (speaksThroughOwner || !hasOurFinalizer(parent) || this.#refused.has(parent.uid)) return;
    const tree = treeOf(scope, cache.index, holders);
    const nodes = cache.hasListed('Node');
    const cause = doubt ? `${shorten(doubt, 600)}.` : describeWait(parent, tree, cache.index, now, nodes);
    const type = doubt || tree.some((holder) => isOverdue(holder, now)) ? 'Warning' : 'Normal';
    events.record(parent, type, 'WaitingForPods', `${cause} To stop waiting: ${commandLine(...stopWaiting(parent))}`);
  }

  /** The refusal goes to every waiting parent above too, since the top one is what a user looks at. */
  refused({ object: parent, owners }: Scope, message: string): void {
    this.#refused.set(parent.uid, true);
    for (const each of [parent, ...owners.filter(({ uid }) => this.#waits.has(uid))]) {
      this.#context.events.record(each, 'Warning', 'ReleaseRefused', message);
    }
  }
}
