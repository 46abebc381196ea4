import { type End, endOf } from '../lifetimes/end.js';
import type { Lifetime } from '../lifetimes/lifetime.js';
import type { Facts, Plan, Planner } from '../model/plan.js';
import { MAX_DEPTH, nextOwnerOf, type Scope } from '../model/scope.js';
import { CREATIONS_TTL } from './creations/creations.js';
import { failingWithFirstPod } from './jobs/fail-fast.js';
import { JOB_TTL } from './jobs/finished.js';
import { planForPodlessJob } from './jobs/podless.js';
import { FINISHED_TTL } from './leftovers/finished.js';
import { planForGhost } from './leftovers/ghosts.js';
import { planForDeadline } from './pending/deadline.js';
import { DETACHED_TTL } from './scratch/detached.js';
import { SCRATCH_TTL } from './scratch/scratch-ttl.js';
import { planForSleepingPod } from './sleep/sleep.js';
import { DEFAULT_TTL } from './ttl/default-ttl.js';
import { IDLE_TTL } from './ttl/idle-ttl.js';
import { TTL } from './ttl/ttl.js';

export const LIFETIMES: readonly Lifetime[] = [
  TTL,
  IDLE_TTL,
  DEFAULT_TTL,
  SCRATCH_TTL,
  DETACHED_TTL,
  CREATIONS_TTL,
  FINISHED_TTL,
  JOB_TTL,
];

/** One for each lifetime that the object has, earliest first. */
export function endsOf(scope: Scope, facts: Facts): End[] {
  return isWithinReach(scope) ? endOf(LIFETIMES, scope, facts).sort((a, b) => a.at - b.at) : [];
}

const OTHERS = [
  planForDeadline,
  failingWithFirstPod(planForDeadline),
  planForPodlessJob,
  planForGhost,
  planForSleepingPod,
];

/** Every reason for which we delete, fail or report of our own accord. The controller and the commands ask this list. */
export const PLANNERS: readonly Planner[] = [
  ...OTHERS.map((planner, place) => (scope: Scope, facts: Facts): Plan[] => {
    const plan = isWithinReach(scope) && planner(scope, facts);
    return plan ? [{ ...plan, id: `planner-${place}` }] : [];
  }),
  endsOf,
];

/** An owner that is further up than settings reach might have kept the object. */
function isWithinReach({ owners }: Scope): boolean {
  const last = owners[MAX_DEPTH - 1];
  return !last || !nextOwnerOf(last);
}
