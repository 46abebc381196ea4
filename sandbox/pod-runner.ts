import { setMaxListeners } from 'node:events';
import { hasCode, isAbsent } from '../src/kube/api/api-error.js';
import { fieldEquals, type KubeClient } from '../src/kube/api/client.js';
import { listWatch } from '../src/kube/cache/list-watch.js';
import { KINDS } from '../src/model/kinds.js';
import type { RawPod } from '../src/model/raw.js';
import { nextStep, type Step, stopTime } from './pod-lifecycle.js';

const IN_FLIGHT = 16;
const RETRY_MS = 500;
const STRATEGIC_PATCH = 'application/strategic-merge-patch+json';
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Tracked {
  pod: RawPod;
  /** When the grace period of its deletion ends. */
  killAt?: number;
  timer?: NodeJS.Timeout;
  busy?: boolean;
  /** The version that our last write replaced: nothing is to be decided from it again. */
  outdated?: string;
}

/** Takes the pods bound to one node through their lives, until the signal aborts. */
export class PodRunner {
  readonly #client: KubeClient;
  readonly #node: string;
  readonly #signal: AbortSignal;
  readonly #pods = new Map<string | undefined, Tracked>();
  readonly #due = new Set<Tracked>();
  readonly #writes = new Set<Promise<void>>();

  constructor(client: KubeClient, node: string, signal: AbortSignal) {
    this.#client = client;
    this.#node = node;
    this.#signal = signal;
    setMaxListeners(0, signal);
  }

  pods(): RawPod[] {
    return [...this.#pods.values()].map(({ pod }) => pod);
  }

  async run(): Promise<void> {
    let unlisted = new Set<string | undefined>();
    await listWatch<RawPod>(
      this.#client,
      KINDS.Pod,
      { fieldSelector: fieldEquals('spec.nodeName', this.#node) },
      {
        listing: () => {
          unlisted = new Set(this.#pods.keys());
          // A restore of etcd may have undone our last write.
          for (const tracked of this.#pods.values()) tracked.outdated = undefined;
        },
        listed: () => unlisted.forEach((uid) => this.#forget(uid)),
        remove: (pod) => this.#forget(pod.metadata?.uid),
        put: (pod) => {
          unlisted.delete(pod.metadata?.uid);
          this.#track(pod);
        },
      },
      this.#signal,
    );
    for (const uid of this.#pods.keys()) this.#forget(uid);
    await Promise.all(this.#writes);
  }

  #track(pod: RawPod): void {
    const tracked = this.#pods.get(pod.metadata?.uid) ?? { pod };
    this.#pods.set(pod.metadata?.uid, tracked);
    tracked.pod = pod;
    tracked.killAt = stopTime(pod, tracked.killAt, Date.now());
    this.#enqueue(tracked);
  }

  #forget(uid: string | undefined): void {
    const tracked = this.#pods.get(uid);
    if (!tracked) return;
    clearTimeout(tracked.timer);
    this.#due.delete(tracked);
    this.#pods.delete(uid);
  }

  #enqueue(tracked: Tracked): void {
    clearTimeout(tracked.timer);
    this.#due.add(tracked);
    this.#drain();
  }

  #enqueueIn(tracked: Tracked, delayMs: number): void {
    clearTimeout(tracked.timer);
    if (!this.#pods.has(tracked.pod.metadata?.uid)) return;
    tracked.timer = setTimeout(() => this.#enqueue(tracked), Math.min(delayMs, LONGEST_TIMER_MS));
  }

  #drain(): void {
    for (const tracked of this.#due) {
      if (this.#writes.size >= IN_FLIGHT || this.#signal.aborted) return;
      if (tracked.busy) continue;
      this.#due.delete(tracked);
      if (tracked.outdated === tracked.pod.metadata?.resourceVersion) continue;

      const now = Date.now();
      const step = nextStep(tracked.pod, tracked.killAt, now);
      if (step.do === 'wait') {
        if (step.until !== Infinity) this.#enqueueIn(tracked, step.until - now);
        continue;
      }
      const write = this.#attempt(tracked, step).then(() => {
        this.#writes.delete(write);
        this.#drain();
      });
      this.#writes.add(write);
    }
  }

  async #attempt(tracked: Tracked, step: Step): Promise<void> {
    const { namespace = '', name = '', uid, resourceVersion } = tracked.pod.metadata ?? {};
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    const options = { signal: this.#signal };
    tracked.busy = true;
    try {
      if (step.do === 'report') {
        // A strategic patch keeps the conditions of other types.
        const patch = { metadata: { resourceVersion }, status: step.status };
        await this.#client.call('PATCH', `${path}/status?fieldManager=kubelet`, patch, options, STRATEGIC_PATCH);
      } else {
        await this.#client.call('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } }, options);
      }
      tracked.outdated = resourceVersion;
    } catch (error) {
      // If the pod changed or went, the watch is about to say so.
      if (!isAbsent(error) && !hasCode(error, 409)) this.#enqueueIn(tracked, RETRY_MS);
    }
    tracked.busy = false;
  }
}
