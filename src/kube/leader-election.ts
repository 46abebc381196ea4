import { setMaxListeners } from 'node:events';
import { messageOf } from '../base/errors.js';
import type { Bulletin, Leader } from '../model/bulletin.js';
import type { Outage } from '../model/evidence.js';
import { KINDS } from '../model/kinds.js';
import { NAME } from '../model/names.js';
import { LONGEST_FAILOVER_MS, outagesAt } from '../model/outages.js';
import type { Installation } from '../model/scope.js';
import { metrics } from '../telemetry/metrics.js';
import { isStale } from './api/api-error.js';
import type { Runtime } from './api/runtime.js';
import { watchObject } from './cache/watch-object.js';
import { annotationsFor, leaderOn, type Lease, leaseTime } from './lease.js';
import { WorkQueue } from './queue/work-queue.js';

const LEASE_MS = 15_000;
/** A leader that cannot renew stops this long after its last renewal began: well before anyone else may start. */
const RENEW_DEADLINE_MS = 10_000;
const RENEW_EVERY_MS = 2500;
/** Sooner, so that a few 429s in a row do not end a term. */
const RETRY_AFTER_MS = 1000;
const CALL = { urgent: true, silenceMs: 3000 };

/** One unbroken spell as leader. */
export interface Term {
  readonly signal: AbortSignal;
  /** Unset if there was no Lease. */
  readonly lastLeader?: Leader;
  /** The last few, with the one that this term ends, if it ends one. */
  readonly outages: readonly Outage[];
  /** Throws once the term is over, also when the process was frozen and no timer has fired yet. */
  check(): void;
}

export interface Candidate {
  readonly namespace: string;
  /** Unique among live processes. A restart under the same identity takes over without waiting. */
  readonly identity: string;
  /** Published on the Lease, where `tether explain` finds the defaults that are in force. */
  readonly flags: Installation['flags'];
  readonly bulletin: () => Bulletin;
  readonly lead: (term: Term) => void;
  /** Each state of the Lease that another replica has written. */
  readonly follow?: (lease: Lease) => void;
}

/** Elects one replica through a Lease. Expiry is timed on the local monotonic clock, so clocks need not agree. */
export class LeaderElection {
  readonly #runtime: Runtime;
  readonly #candidate: Candidate;
  readonly #campaign = new AbortController();
  readonly #queue: WorkQueue;
  #lease: Lease | undefined;
  /** Of that Lease, once it has been asked for. */
  #bulletin: Bulletin | undefined;
  /** Outlasts the Lease: one that is deleted may have a holder that has yet to notice. */
  #lastHolder: string | undefined;
  #leaseChangedAt = 0;
  /** When a renewal was last seen, or else when we began to stand. */
  #ledAt = Infinity;
  /** By the cluster's clock. */
  #standingSince = Infinity;
  #outages: readonly Outage[] = [];
  #term: AbortController | undefined;
  #termEndsAt = 0;
  #termTimer: NodeJS.Timeout | undefined;
  #attempt: Promise<unknown> = Promise.resolve();

  constructor(runtime: Runtime, candidate: Candidate) {
    this.#runtime = { ...runtime, signal: this.#campaign.signal };
    this.#candidate = candidate;
    const handle = (): Promise<number> => (this.#attempt = this.#try());
    this.#queue = new WorkQueue({ ...this.#runtime, name: 'election', concurrency: 1, handle });
  }

  /** False of a replica that has yet to stand, since it is about to lead, and of one that no longer follows the Lease. */
  get isLeaderless(): boolean {
    return !this.#campaign.signal.aborted && performance.now() > this.#ledAt + LONGEST_FAILOVER_MS;
  }

  /** What the leader last published. */
  get bulletin(): Bulletin {
    return (this.#bulletin ??= leaderOn(this.#lease).bulletin);
  }

  start(): void {
    const { namespace, identity } = this.#candidate;
    this.#ledAt = performance.now();
    this.#standingSince = this.#runtime.client.clock.now();
    this.#queue.add(namespace, NAME);
    watchObject<Lease>(this.#runtime, KINDS.Lease, { namespace, name: NAME }, (lease) => {
      if (lease?.spec?.holderIdentity === identity) return;
      // To a leader this may be old news, so it lets a renewal decide.
      if (!this.#term) this.#observe(lease);
      this.#queue.add(namespace, NAME);
    });
  }

  /** Stops acting, then frees the Lease so that the next leader need not wait for it to expire. */
  async resign(): Promise<void> {
    this.#campaign.abort();
    await this.#attempt.catch(() => undefined);
    this.#endTerm('shutting down');
    if (this.#lease?.spec?.holderIdentity !== this.#candidate.identity) return;
    await this.#write({ holderIdentity: '' }).catch((error: unknown) => {
      this.#runtime.log.warn({ error: messageOf(error) }, 'could not free the Lease; it will expire');
    });
  }

  /** Resolves to the time until the next attempt. */
  async #try(): Promise<number> {
    const { client, log } = this.#runtime;
    const { namespace, identity } = this.#candidate;
    const found = this.#lease;
    const { holderIdentity: holder, leaseTransitions = -1 } = found?.spec ?? {};
    const startedAt = performance.now();
    const expiresIn = this.#leaseChangedAt + LEASE_MS - startedAt;
    if (this.#lastHolder && this.#lastHolder !== identity && expiresIn > 0) return expiresIn;

    const time = Math.floor(client.clock.now());
    const now = leaseTime(time);
    // In the same write that takes the Lease, since that replaces the time of the last renewal.
    if (!this.#term || startedAt >= this.#termEndsAt)
      this.#outages = outagesAt(time, this.#standingSince, found && leaderOn(found));
    const takeover = holder === identity ? {} : { acquireTime: now, leaseTransitions: leaseTransitions + 1 };
    try {
      await this.#write({
        holderIdentity: identity,
        leaseDurationSeconds: LEASE_MS / 1000,
        renewTime: now,
        ...takeover,
      });
      this.#extendTerm(startedAt + RENEW_DEADLINE_MS, found);
      return RENEW_EVERY_MS;
    } catch (error) {
      if (!isStale(error)) {
        log.warn({ error: messageOf(error) }, 'cannot write the Lease');
        return RETRY_AFTER_MS;
      }
      const lease = await client.get<Lease>(KINDS.Lease, { namespace, name: NAME }, CALL);
      if (lease?.spec?.holderIdentity !== identity) this.#endTerm('the Lease was lost');
      this.#observe(lease);
      return 100;
    }
  }

  async #write(spec: Lease['spec']): Promise<void> {
    const { client } = this.#runtime;
    const at = { namespace: this.#candidate.namespace, name: NAME };
    const resourceVersion = this.#lease?.metadata?.resourceVersion;
    const { flags, bulletin } = this.#candidate;
    // Until this replica leads, and once it has stopped, it hands on what it found.
    const { overstays, notify } = this.bulletin;
    const annotations = annotationsFor(flags, { overstays, notify, outages: this.#outages, ...bulletin() });
    this.#observe(
      await (resourceVersion
        ? client.patch<Lease>(KINDS.Lease, at, 'merge', { metadata: { resourceVersion, annotations }, spec }, CALL)
        : client.create<Lease>(KINDS.Lease, { metadata: { ...at, annotations }, spec }, CALL)),
    );
  }

  #observe(lease: Lease | undefined): void {
    if (lease && lease.metadata?.resourceVersion !== this.#lease?.metadata?.resourceVersion) {
      this.#leaseChangedAt = performance.now();
      this.#lastHolder = lease.spec?.holderIdentity;
    }
    const holder = lease?.spec?.holderIdentity;
    if (holder && lease.spec?.renewTime !== this.#lease?.spec?.renewTime) this.#ledAt = performance.now();
    [this.#lease, this.#bulletin] = [lease, undefined];
    if (lease && !this.#term && holder !== this.#candidate.identity) this.#candidate.follow?.(lease);
  }

  #extendTerm(endsAt: number, found: Lease | undefined): void {
    if (this.#campaign.signal.aborted) return;
    if (performance.now() >= this.#termEndsAt) this.#endTerm('the Lease was not renewed in time');
    // The answer to a renewal from before a freeze: another replica may be leading by now.
    if (performance.now() >= endsAt) return;
    this.#termEndsAt = endsAt;
    clearTimeout(this.#termTimer);
    this.#termTimer = setTimeout(() => this.#endTerm('the Lease was not renewed in time'), endsAt - performance.now());
    if (this.#term) return;

    const { signal } = (this.#term = new AbortController());
    setMaxListeners(0, signal);
    metrics.leader.set(1);
    this.#runtime.log.info({ identity: this.#candidate.identity }, 'leading');
    this.#candidate.lead({
      signal,
      lastLeader: found && leaderOn(found),
      outages: this.#outages,
      check: () => {
        if (performance.now() >= this.#termEndsAt) this.#endTerm('the Lease was not renewed in time');
        signal.throwIfAborted();
      },
    });
  }

  #endTerm(because: string): void {
    clearTimeout(this.#termTimer);
    if (!this.#term) return;
    this.#term.abort();
    this.#term = undefined;
    metrics.leader.set(0);
    this.#runtime.log.info({ because }, 'no longer leading');
  }
}
