import { formatAge, HOUR, MINUTE, NEVER } from '../base/duration.js';
import { nameOf, quote } from '../base/text.js';
import { latest, timeOf } from '../base/time.js';
import { createFailureIn, NO_KNOWN_CAUSE } from '../features/jobs/create-failure.js';
import { isPodless, podScopeOf } from '../features/jobs/podless.js';
import { isUnstarted } from '../features/pending/deadline.js';
import { workloadKindOf } from '../model/kinds.js';
import { controllerOf, isTerminating, kubectl, type Pod } from '../model/objects.js';
import type { RawPod } from '../model/raw.js';
import { resolve, type Scope } from '../model/scope.js';
import { KEYS } from '../model/settings.js';
import type { Traces } from './findings.js';
import { adviseRemoval, jobOf } from './removal.js';
import type { Sign, Snapshot } from './snapshot.js';

/** Time enough for a helper to flush what it holds and end by itself. */
const HELPER_PATIENCE_MS = 5 * MINUTE;
const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';
/** Injectors put these first, so that they start before the main container. */
const PUT_FIRST = /^((istio|linkerd|cloud-?sql)-proxy|envoy|vault-agent|daprd)$/;

export function longInit(scope: Scope<Pod>, { now }: Snapshot): Sign | undefined {
  const pod = scope.object;
  if (!isUnstarted(pod) || !pod.startup.initRun) return undefined;
  const { name, since = now } = pod.startup.initRun;
  const { value: limit = NEVER, source } = resolve(scope, 'init-timeout');
  if (now - since < (source === 'default' ? HOUR : limit)) return undefined;
  const bound = source === 'default' ? `. ${KEYS['init-timeout']} would bound that` : '';
  const why = `init container ${quote(name)} has run for ${formatAge(now - since)}, so the pod has not started${bound}`;
  return { why, command: kubectl(pod, 'logs', nameOf(pod), '-c', name, '--tail=20') };
}

/** A pod's main container has ended for good, and others keep the pod Running. */
export interface Lingering {
  readonly main: string;
  readonly endedAt: number;
  readonly helpers: readonly string[];
}

export function lingeringIn({ metadata, spec, status }: RawPod): Lingering | undefined {
  if (status?.phase !== 'Running' || !spec || spec.restartPolicy === 'Always') return undefined;
  const names = spec.containers.map(({ name }) => name);
  const main =
    names.find((name) => name === metadata?.annotations?.[DEFAULT_CONTAINER]) ??
    names.find((name) => !PUT_FIRST.test(name));
  const containers = status.containerStatuses ?? [];
  const end = containers.find(({ name }) => name === main)?.state?.terminated;
  const endedAt = end && (end.exitCode === 0 || spec.restartPolicy === 'Never') ? timeOf(end.finishedAt) : undefined;
  const helpers = containers.filter(({ state }) => state?.running).map(({ name }) => name);
  return main && endedAt && helpers.length > 0 ? { main, endedAt, helpers } : undefined;
}

export function lingeringHelper(
  { object: pod }: Scope<Pod>,
  snapshot: Snapshot,
  { lingering }: Traces,
): Sign | undefined {
  const { now } = snapshot;
  const job = controllerOf(pod);
  if (!lingering || !job || workloadKindOf(job) !== 'Job' || isTerminating(pod)) return undefined;
  const { main, endedAt, helpers } = lingering;
  if (now - endedAt < HELPER_PATIENCE_MS) return undefined;
  const cause = `container ${quote(main)} ended ${formatAge(now - endedAt)} ago, and ${nameOf(job)} still waits for ${helpers.map(quote).join(', ')}`;
  const cure = 'A native sidecar, which is an init container with restartPolicy: Always, ends with the main one';
  // The Job would run a deleted pod's work again.
  return adviseRemoval(`${cause}. ${cure}`, jobOf(pod, job, snapshot), snapshot);
}

export function podlessJob(scope: Scope, snapshot: Snapshot): Sign | undefined {
  const job = scope.object;
  if (!isPodless(job, snapshot.index)) return undefined;
  const events = snapshot.eventsOf?.(job);
  const failure = createFailureIn(events ?? []);
  const idle = snapshot.now - latest([job.startedAt, job.createdAt]);
  const isOverdue = idle >= (resolve(podScopeOf(scope, job), 'pending-timeout').value ?? NEVER);
  if (!isOverdue && (!failure || failure.queue)) return undefined;

  const why = `it has created no pod in ${formatAge(idle)}: ${failure?.text ?? (events ? NO_KNOWN_CAUSE : 'its Events could not be read')}`;
  if (failure && !failure.queue) return adviseRemoval(why, job, snapshot);
  const command = kubectl(job, 'describe', failure?.queue === 'quota' ? 'resourcequota' : nameOf(job));
  return { why, command };
}
