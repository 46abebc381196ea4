import { messageOf } from '../../../base/errors.js';
import { shorten } from '../../../base/text.js';
import type { Context } from '../../../engine/context.js';
import type { KubeletMetrics } from '../../../kube/kubelets.js';
import { FairLimiter } from '../../../kube/queue/fair-limiter.js';
import { SharedReads } from '../../../kube/queue/shared-reads.js';
import type { SessionCount } from '../../../model/bulletin.js';
import { metrics } from '../../../telemetry/metrics.js';
import { sessionsIn } from '../sessions.js';

/** Bounds the memory that answers take. */
const READS_AT_ONCE = 4;
const LONGEST_PROBLEM = 400;

export interface Reading {
  readonly node: string;
  readonly count: SessionCount;
  /** The kubelet counted at some time between these. */
  readonly from: number;
  readonly to: number;
}

/** Asks kubelets how many sessions they have open. The runs on one node share its readings. */
export class SessionCounts {
  readonly #context: Context;
  readonly #metricsOf: KubeletMetrics;
  readonly #limiter = new FairLimiter(READS_AT_ONCE);
  readonly #latest = new Map<string, Reading>();
  readonly #reads = new SharedReads((node) => this.#limiter.run({ namespace: '', uid: node }, () => this.#read(node)));

  constructor(context: Context, metricsOf: KubeletMetrics) {
    this.#context = context;
    this.#metricsOf = metricsOf;
    context.cache.subscribe((was, is) => was?.kind === 'Node' && !is && this.#latest.delete(was.name), context.signal);
  }

  /** A reading that began after this time. Never rejects. */
  async after(time: number, node: string): Promise<Reading> {
    const latest = this.#latest.get(node);
    return latest && latest.from > time ? latest : this.#reads.read(node, []);
  }

  async #read(node: string): Promise<Reading> {
    const { log, now } = this.#context;
    const from = now();
    const count = await this.#metricsOf(node).then(sessionsIn, (error: unknown): SessionCount => {
      return { problem: shorten(messageOf(error), LONGEST_PROBLEM) };
    });
    const { sessions, problem } = count;
    metrics.kubeletReads.inc({ result: problem === undefined ? (sessions > 0 ? 'open' : 'none') : 'error' });
    if (problem !== undefined && problem !== this.#latest.get(node)?.count.problem) {
      log.warn({ node, error: problem }, 'cannot read a kubelet, so detached-ttl ends nothing on its node');
    }
    const reading = { node, count, from, to: now() };
    this.#latest.set(node, reading);
    return reading;
  }
}
