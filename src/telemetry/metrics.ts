import { Counter, Gauge, Histogram, Registry } from 'prom-client';

export const registry = new Registry();

function counter<Label extends string>(name: string, help: string, labelNames: Label[]): Counter<Label> {
  return new Counter({ name: `kube_tether_${name}`, help, labelNames, registers: [registry] });
}

function gauge<Label extends string>(name: string, help: string, labelNames: Label[] = []): Gauge<Label> {
  return new Gauge({ name: `kube_tether_${name}`, help, labelNames, registers: [registry] });
}

/** Every label takes its values from a fixed set: none holds a name from the cluster. */
export const metrics = {
  reviews: counter('reviews_total', 'Admission reviews, by result: allowed, patched, denied, error or invalid.', [
    'webhook',
    'result',
  ]),
  reviewSeconds: new Histogram({
    name: 'kube_tether_review_duration_seconds',
    help: 'Time taken to answer a review.',
    labelNames: ['webhook'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 1, 3],
    registers: [registry],
  }),
  actions: counter(
    'actions_total',
    'Deletes, sleeps, fails and reports, by result: done, audit, stale, refused or error.',
    ['action', 'reason', 'result'],
  ),
  heldActions: gauge('held_actions', 'Deletes and fails that are due and held back, by: pause, brake or unseen.', [
    'by',
  ]),
  pauses: gauge('pauses', 'Pauses in force, by scope: cluster or namespace.', ['scope']),
  cappedObjects: gauge('capped_objects', 'Objects with a planned action that a ceiling has brought forward.'),
  freedCpu: counter('freed_cpu_cores_total', 'CPU requests of the live pods that an action ended.', ['reason']),
  freedMemory: counter('freed_memory_bytes_total', 'Memory requests of the live pods that an action ended.', [
    'reason',
  ]),
  historyEntries: counter('history_entries_total', 'Entries for the history, by result: written or dropped.', [
    'result',
  ]),
  messages: counter('messages_total', 'Posts to a receiver, notify or alertmanager, by result: sent or failed.', [
    'receiver',
    'result',
  ]),
  releases: counter(
    'releases_total',
    'Terminating parents that lost our finalizer, by reason: empty, left-behind, timeout or let-go.',
    ['reason'],
  ),
  breaches: counter('breaches_total', 'Pods found live in breach of one-at-a-time.', []),
  waitingParents: gauge('waiting_parents', 'Deleted parents that are waiting for their pods.'),
  longestWait: gauge('longest_wait_seconds', 'Time since the deletion of the parent that has waited longest.'),
  refusedReleases: gauge(
    'refused_releases',
    'Parents from which a policy or another webhook will not let us remove our finalizer.',
  ),
  policyRefusals: counter('policy_refusals_total', 'Writes that the policy on our own account refused.', []),
  queueDepth: gauge('queue_depth', 'Keys that are ready and waiting for their turn.', ['queue']),
  queueRetries: counter('queue_retries_total', 'Pieces of work that failed and will be tried again.', ['queue']),
  reconcilerErrors: counter('reconciler_errors_total', 'Exceptions that made one reconciler pass over one object.', []),
  apiRequests: counter('api_requests_total', 'Requests that the API server answered.', ['method', 'code']),
  kubeletReads: counter(
    'kubelet_reads_total',
    'Readings of a kubelet, by result: none or open for its sessions, or error.',
    ['result'],
  ),
  watchUp: gauge('watch_up', '1 while the watch on a resource is open.', ['resource']),
  watchErrors: counter('watch_errors_total', 'Lists and watches that failed or went silent.', ['resource']),
  cachedObjects: gauge('cached_objects', 'Objects held in memory.', ['resource']),
  leader: gauge('leader', '1 on the replica that acts.'),
  certificateExpiry: gauge('certificate_expiry_timestamp_seconds', 'When the certificate being served expires.'),
};

/** Has a gauge read at each scrape, until the signal aborts. One with a label has a value for each of that label's. */
export function readAtScrape<Label extends string>(
  target: Gauge<Label>,
  signal: AbortSignal,
  read: () => number | Record<string, number>,
): void {
  function collect(): void {
    const value = signal.aborted ? {} : read();
    target.reset();
    if (typeof value === 'number') target.set(value);
    else for (const [label, each] of Object.entries(value)) target.labels(label).set(each);
  }
  Object.assign(target, { collect });
}
