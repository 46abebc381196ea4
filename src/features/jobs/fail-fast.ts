import { nameOf } from '../../base/text.js';
import { isJob } from '../../model/jobs.js';
import { controllerOf, isFinished, isPod, isTerminating, type Pod } from '../../model/objects.js';
import type { Facts, Plan } from '../../model/plan.js';
import { wasFailedByUs } from '../../model/pod-roles.js';
import { isManaged, resolve, type Resolved, type Scope } from '../../model/scope.js';

/** Beyond these, the Job's own count of ready pods has to do, which the write is conditional on. */
const MOST_READ_LIVE = 20;

/** When a pod is failed at its deadline, and why. */
type PodEnd = Pick<Plan, 'at' | 'because' | 'foretold' | 'unless'>;

type Deadline = (scope: Scope, facts: Facts) => Plan | undefined;

/** A Job that cannot start fails with the first of its pods that `planForPod` fails. */
export function failingWithFirstPod(planForPod: Deadline): Deadline {
  return (scope, facts) => {
    const job = scope.object;
    if (!isJob(job) || !job.wantsPods || job.works || job.judgesFailures || isTerminating(job)) return undefined;
    const pods = podsOf(scope, facts);
    if (pods.some(runsOrSucceeded) || !isManaged(scope)) return undefined;

    let first: { pod: Pod; end: PodEnd; setting: Resolved<string> } | undefined;
    for (const pod of pods) {
      const podScope = { ...scope, object: pod, owners: [job, ...scope.owners] };
      const setting = resolve(podScope, 'pending-action');
      const end = setting.value === 'fail-fast' && isManaged(podScope) && failureOf(podScope, facts, planForPod);
      // A pod that ran after it shows that the Job can start.
      if (!end || pods.some((other) => !wasFailedByUs(other) && (other.endedAt ?? 0) > end.at)) continue;
      // It is from before a suspension, during which the cause may have been mended.
      if (isFinished(pod) && end.at < (job.startedAt ?? 0)) continue;
      if (!first || end.at < first.end.at) first = { pod, end, setting };
    }
    if (!first) return undefined;
    const { pod, end, setting } = first;
    const others = pods.filter((each) => each !== pod && !isFinished(each)).slice(0, MOST_READ_LIVE);
    const because = `${nameOf(pod)} ${end.because.replace(/^it /i, '')}`;
    return { ...end, action: 'fail', reason: 'JobCannotStart', because, setting, restsOn: [pod, ...others] };
  };
}

function podsOf({ object: job }: Scope, facts: Facts): Pod[] {
  return [...facts.index.dependentsOf(job.uid)].flatMap((known) => {
    const pod = facts.find(known) ?? known;
    return pod !== 'gone' && isPod(pod) && controllerOf(pod)?.uid === job.uid ? pod : [];
  });
}

function runsOrSucceeded(pod: Pod): boolean {
  return pod.phase === 'Succeeded' || (!isFinished(pod) && !pod.cutShort && (!pod.startup || isUnderWay(pod)));
}

/** An init container at work is a pod that runs, until it is past its own limit. */
function isUnderWay({ startup, reportedFor }: Pod): boolean {
  return startup !== undefined && (startup.hasRun || (startup.initRun !== undefined && reportedFor === undefined));
}

function failureOf(scope: Scope<Pod>, facts: Facts, planForPod: Deadline): PodEnd | undefined {
  const { object: pod, mode } = scope;
  if (wasFailedByUs(pod)) {
    // A failing Job deletes its unfinished pods, and the evidence with them.
    if (!pod.ending) return { at: facts.now, because: pod.startup?.reportSays ?? 'did not start', foretold: true };
    return { at: pod.ending.reportedAt ?? 0, because: pod.ending.reportSays ?? 'did not start' };
  }
  const plan = planForPod({ ...scope, mode: 'enforce' }, facts);
  if (plan?.action !== 'fail') return undefined;
  // An audit fails no pod, so its report has to stand for that.
  const audited = mode === 'audit' && pod.startup?.reportSays;
  if (audited) return { at: plan.at, because: audited };
  return { at: plan.at, because: plan.because, foretold: true, unless: 'one of its pods makes progress' };
}
