import { formatDuration, NEVER } from '../base/duration.js';
import { count, nameOf } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { resolveJobTtl, whyNoJobTtl } from '../features/jobs/finished.js';
import { finishedTtlOf } from '../features/leftovers/finished.js';
import { causeOf, nodeOf } from '../features/pending/cause.js';
import { planForDeadline } from '../features/pending/deadline.js';
import { outcomeOf } from '../features/pending/outcome.js';
import { correctedSetOf } from '../features/pending/outdated.js';
import { endsOf, LIFETIMES } from '../features/planners.js';
import { runOf } from '../features/scratch/runs.js';
import { giveUpTime, teardownStepOf, treeOf } from '../features/teardown/teardown.js';
import { whyNamedStays } from '../features/ttl/own-lifetime.js';
import { type End, isEnd, sleepEndIn } from '../lifetimes/end.js';
import { markedAbove } from '../model/asleep.js';
import { isJob } from '../model/jobs.js';
import { keepCommand } from '../model/keep-advice.js';
import { isNamedKind } from '../model/kinds.js';
import { LABELS } from '../model/names.js';
import {
  hasOurFinalizer,
  isFinished,
  isMirror,
  isParent,
  isPod,
  isTerminating,
  kubectl,
  type KubeObject,
  namespaceOf,
  type Pod,
} from '../model/objects.js';
import { describeMissingProfile, describeSleep, foretellPlan, willIn } from '../model/plan-text.js';
import type { Facts } from '../model/plan.js';
import { wasFailedByUs } from '../model/pod-roles.js';
import { awaitedOwner } from '../model/references.js';
import { isManaged, neverManaged, type Scope, wantsTeardown } from '../model/scope.js';
import { KEYS } from '../model/settings.js';
import { waitOf } from './parent-findings.js';
import { factsIn, isNodeGone, plansFor, scopeIn, type Snapshot } from './snapshot.js';

/** One thing that will happen, or that holds. */
export interface Forecast {
  readonly at?: number;
  readonly text: string;
  readonly command?: readonly string[];
}

/** What happens next to an object, to the owners that would take it along and to what is below it. */
export function forecastOf(object: KubeObject, snapshot: Snapshot): Forecast[] {
  const scope = scopeIn(snapshot, object);
  const standing =
    isParent(object) && isTerminating(object) ? teardownOf(scope, snapshot) : standingOf(scope, snapshot);
  if (!scope.namespace) return [{ text: 'Unknown: its namespace could not be read, and with it the mode.' }];

  const around = object.kind === 'Namespace' || !isNamedKind('Namespace') ? [] : [scope.namespace];
  const timed = [object, ...scope.owners, ...around, ...treeOf(scope, snapshot.index)]
    .flatMap((each) => timedForecastsOf(scopeIn(snapshot, each), snapshot))
    .sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  const sleeps = [object, ...markedAbove(scope)]
    .filter((each, at) => at === 0 || each !== object)
    .flatMap((each) => {
      const { sleep } = sleepEndIn(endsOf(scopeIn(snapshot, each), factsIn(snapshot))) ?? {};
      return sleep ? { text: describeSleep(each, sleep) } : [];
    });
  const all = [...sleeps, ...standing, ...timed];
  return all.length > 0 ? all : [{ text: 'Nothing: no deadline or lifetime applies to it now.' }];
}

function teardownOf(scope: Scope, snapshot: Snapshot): Forecast[] {
  const at = hasOurFinalizer(scope.object) && teardownStepOf(scope).step === 'tear-down' ? giveUpTime(scope) : NEVER;
  const text = `${nameOf(scope.object)} will stop waiting and go, whatever is left, because its teardown-timeout is over.`;
  const { why: cause, command, endsWait } = waitOf(scope.object, snapshot);
  return [
    { text: `${cause} ${endsWait ? 'To stop waiting' : 'For more'}:`, command },
    ...(at < NEVER ? [{ at, text }] : []),
  ];
}

function standingOf(scope: Scope, snapshot: Snapshot): Forecast[] {
  const { object, owners, mode } = scope;
  const [owner, awaited] = [object.ownerReferences[0], awaitedOwner(object)];
  const facts: Forecast[] = [];
  const home = namespaceOf(object);
  if (isTerminating(object) && !isPod(object)) facts.push({ text: 'It is terminating.' });
  else if (isTerminating(object))
    facts.push({ at: object.deletedAt, text: 'It is terminating, and its grace period ends.' });
  else if (object.ownerReferences.length > 1) facts.push({ text: 'It goes when the last of its owners is deleted.' });
  else if (owner) facts.push({ text: `It goes when ${nameOf(owners[0] ?? owner)} is deleted.` });
  else if (awaited) facts.push({ text: `It waits for ${nameOf(awaited)} to exist, and will then go with it.` });

  if (neverManaged(snapshot.installation.namespace).includes(home)) {
    return [...facts, { text: `kube-tether never manages the namespace ${home}.` }];
  }
  if (mode === 'off') {
    const command = ['kubectl', 'label', 'namespace', home, '--overwrite', `${LABELS.mode}=enforce`];
    return [...facts, { text: 'kube-tether leaves it alone until its namespace opts in:', command }];
  }
  if (!isManaged(scope)) {
    return [...facts, { text: `kube-tether leaves it alone: it is ${isMirror(object) ? 'a mirror pod' : 'ignored'}.` }];
  }
  const missing = describeMissingProfile(scope.namespace);
  if (missing) return [...facts, { text: `No lifetime ends it: ${missing}.` }];
  const stays = isNamedKind(object.kind) && !owner && whyNamedStays(scope, snapshot.index);
  if (stays) facts.push({ text: `No lifetime of its own ends it: ${stays}.` });
  if (isParent(object) && (hasOurFinalizer(object) || (mode === 'audit' && !owner && wantsTeardown(scope)))) {
    const pods = treeOf(scope, snapshot.index).filter(isPod).length;
    const now = snapshot.hasAll('Pod', object.namespace) ? ` (it has ${count(pods, 'pod')} now)` : '';
    const waits = hasOurFinalizer(object) ? 'stays' : 'would, under enforce, stay';
    facts.push({ text: `When it is deleted, it ${waits} until its pods are gone${now}.` });
  }
  if (isPod(object) && !isFinished(object) && !isTerminating(object))
    facts.push(...afterItsEnd(scope, (failed) => finishedTtlOf(scope, failed)));
  if (isJob(object) && !isTerminating(object)) {
    const ttlOf = (failed: boolean): number => resolveJobTtl(scope, failed).value ?? NEVER;
    const why = whyNoJobTtl(object);
    if (!why && !object.finished) facts.push(...afterItsEnd(scope, ttlOf));
    if (why && ttlOf(object.failed) < NEVER)
      facts.push({ text: `job-ttl and failed-ttl pass over a Job that ${why}.` });
  }
  const applying = endsOf(scope, factsIn(snapshot)).map(({ id }) => id);
  for (const lifetime of LIFETIMES) {
    const why = !applying.includes(lifetime.key) && lifetime.whyPassedOver?.(scope);
    if (why) facts.push({ text: `${lifetime.key} passes over it: ${why}.` });
  }
  const run = runOf(scope)?.object;
  const what = run && (isPod(run) ? 'It is a scratch pod' : `${nameOf(run)} is a scratch parent`);
  if (run) {
    const ends = endsOf(scopeIn(snapshot, run), factsIn(snapshot)).flatMap(({ earliest }) =>
      earliest < NEVER ? earliest : [],
    );
    facts.push({ text: `${what}. To keep it:`, command: keepCommand(run, Math.max(snapshot.now, ...ends)) });
  }
  return facts;
}

function afterItsEnd({ mode }: Scope, ttlOf: (failed: boolean) => number): Forecast[] {
  const [usual, failed] = [ttlOf(false), ttlOf(true)];
  const ends = usual === failed ? { ends: usual } : { succeeds: usual, fails: failed };
  const times = Object.entries(ends).flatMap(([end, ttl]: [string, number]) =>
    ttl < NEVER ? `${formatDuration(ttl)} after it ${end}` : [],
  );
  return times.length > 0 ? [{ text: `It ${willIn(mode)} be deleted ${times.join(', or ')}.` }] : [];
}

function timedForecastsOf(scope: Scope, snapshot: Snapshot): Forecast[] {
  const { object, mode } = scope;
  const facts = factsIn(snapshot, object);
  const ifSeenLongAgo = plansFor(scope, { ...facts, firstSeen: (_, since = 0) => since });
  const forecasts = plansFor(scope, facts).flatMap((plan): Forecast[] => {
    // Only the leader knows when it first saw something. It was no later than now.
    const proviso = ifSeenLongAgo.some(({ at }) => at === plan.at) ? '' : 'By then at the latest: ';
    const dated =
      plan.at < NEVER ? [{ at: plan.at, text: proviso + foretellPlan(object, plan, mode === 'audit') }] : [];
    return isEnd(plan) ? [...dated, ...undatedOf(scope, plan)] : dated;
  });
  const isDecided = isPod(object) && !planForDeadline(scope, facts) && !isNodeGone(snapshot, object.nodeName);
  return isDecided ? [...afterDeadline({ ...scope, object }, facts), ...forecasts] : forecasts;
}

/** An end that has no time: it is kept for ever, or its clock has yet to begin. */
function undatedOf({ object, mode }: Scope, { clock, kept, doubt, setting, terms, earliest }: End): Forecast[] {
  if (doubt && earliest === NEVER) {
    return [
      { text: `${nameOf(object)} is kept while it runs, unless you set ${KEYS[setting.key]}, since ${doubt.why}.` },
    ];
  }
  if (kept && earliest === NEVER) {
    return [
      { text: `The keep-until of ${nameOf(kept.by)} keeps ${nameOf(object)} for ever, past its ${setting.key}.` },
    ];
  }
  if (clock.is === 'running') return [];
  if (clock.is === 'spared') return [{ text: `Its ${setting.key} spares ${nameOf(object)} while ${clock.why}.` }];
  const notBefore = kept ? `, but by a keep-until not before ${formatTime(earliest)}` : '';
  const text = `${nameOf(object)} ${willIn(mode)} be deleted ${formatDuration(terms.span)} after ${clock.until}${notBefore}.`;
  return [
    clock.why
      ? { text: `${text} That time has not begun: ${clock.why}.` }
      : { text: `${text} To keep it:`, command: keepCommand(object, earliest) },
  ];
}

function afterDeadline(scope: Scope<Pod>, facts: Facts): Forecast[] {
  const pod = scope.object;
  if (wasFailedByUs(pod)) {
    const cause = (pod.startup ?? pod.ending)?.reportSays?.replace(/\.?$/, '.');
    const outcome = `${nameOf(pod)} ${outcomeOf(pod)} (${pod.reportedFor ?? ''}).`;
    return [{ text: cause ? `${outcome} ${cause}` : outcome }];
  }
  if (pod.reportedFor === undefined || !pod.startup) return [];
  const cause = causeOf(pod, nodeOf(pod, facts), facts.events).text.replace(/\.$/, '');
  const text = `${nameOf(pod)} was reported at its deadline, and is left Pending: ${cause}.`;
  if (!correctedSetOf(scope)) return [{ text }];
  return [
    { text: `${text} It is of an outdated revision. To replace it:`, command: kubectl(pod, 'delete', nameOf(pod)) },
  ];
}
