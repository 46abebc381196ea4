import { NEVER } from '../../base/duration.js';
import type { Lifetime } from '../../lifetimes/lifetime.js';
import { markOf, pastMarkOf } from '../../model/marks.js';
import { MARKS } from '../../model/names.js';
import type { ObjectIndex } from '../../model/object-index.js';
import { isFinished, isPod, isTerminating, type KubeObject, type Pod } from '../../model/objects.js';
import type { Facts } from '../../model/plan.js';
import type { Scope } from '../../model/scope.js';
import { detachedTtlOf, isLiveRun, isRun, lastUseOf, podsOf, whyNoRun } from './runs.js';
import { describeCount } from './sessions.js';

export const DETACHED = 'DetachedExpired';

/** A shell at a terminal ignores SIGTERM, and would only sit out the default 30 s. */
const TERMINAL_GRACE_SECONDS = 5;

/** When the count was found to be zero, unless the run has been used since. */
function detachedSince(run: KubeObject, now: number): number | undefined {
  const since = pastMarkOf(run, MARKS.detachedSince, now);
  return since !== undefined && since > (lastUseOf(run, now) ?? 0) ? since : undefined;
}

/** One that has no `stdin` and was never used may just be working. */
function isInteractive(run: KubeObject, pod: Pod): boolean {
  return pod.stdin || markOf(run, MARKS.lastUsed) !== undefined;
}

/** The pods whose nodes' counts decide on this run. None, if `detached-ttl` cannot end it now. */
export function podsToWatch(scope: Scope, index: ObjectIndex): Pod[] {
  if (!isLiveRun(scope) || detachedTtlOf(scope) === NEVER) return [];
  const pods = podsOf(scope.object, index);
  const isUp = (pod: Pod): boolean => pod.phase === 'Running' && pod.nodeName !== undefined && !isTerminating(pod);
  return pods.every((pod) => isUp(pod) && isInteractive(scope.object, pod)) ? pods : [];
}

export function nodesOf(pods: readonly Pod[]): string[] {
  return [...new Set(pods.flatMap(({ nodeName }) => nodeName ?? []))];
}

/** The commands go by the mark. The leader deletes only by its own readings, and once the count is zero again. */
export const DETACHED_TTL: Lifetime = {
  key: 'detached-ttl',
  reason: DETACHED,
  clock(scope, facts) {
    const run = scope.object;
    if (!isRun(scope) || (isPod(run) && isFinished(run))) return undefined;
    const from = facts.detachedSince ?? detachedSince(run, facts.now);
    if (from === undefined || podsToWatch(scope, facts.index).length === 0) {
      return { is: 'waiting', until: 'its last client leaves', why: whyAttached(scope, facts) };
    }
    return {
      is: 'running',
      from,
      because: (ttl) =>
        `it is a scratch ${run.kind.toLowerCase()}, and has had no client for its detached-ttl of ${ttl}`,
      unless: 'it is used again, or its node then has a session open',
      graceSeconds: isPod(run) && run.isTerminal ? TERMINAL_GRACE_SECONDS : undefined,
    };
  },
  whyVoid: whyNoRun,
};

function whyAttached(scope: Scope, { index, kubelets = {} }: Facts): string {
  const run = scope.object;
  if (podsOf(run, index).some((pod) => !isInteractive(run, pod))) return 'it has no stdin, and has had no client';
  const nodes = nodesOf(podsToWatch(scope, index));
  if (nodes.length === 0) return isPod(run) ? 'it is not Running' : 'it has no pod, or one that is not Running';
  const counts = Object.entries(kubelets).filter(([node]) => nodes.includes(node));
  return (
    counts.map((each) => describeCount(...each)).join('; ') || 'its node has not yet been found without an open session'
  );
}
