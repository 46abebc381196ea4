import { NEVER, parseLifetime } from '../base/duration.js';
import { count, nameOf } from '../base/text.js';
import { whyNoJobTtl } from '../features/jobs/finished.js';
import { takesFinishedTtl } from '../features/leftovers/finished.js';
import { endsOf } from '../features/planners.js';
import { isJob, type Job } from '../model/jobs.js';
import { workloadKindOf } from '../model/kinds.js';
import { controllerOf, isFinished, isMirror, isPod, isTerminating, kubectl } from '../model/objects.js';
import type { KubeObject, Pod } from '../model/objects.js';
import { spellKindOf } from '../model/owner-kinds.js';
import { isScratch } from '../model/pod-roles.js';
import { ownText, resolve, type Scope, topOf } from '../model/scope.js';
import { KEYS } from '../model/settings.js';
import type { Finding } from './findings.js';
import { isKept } from './removal.js';
import { factsIn, scopeIn, type Snapshot } from './snapshot.js';

/** Keeps a command within what a terminal takes. */
const MOST_IN_COMMAND = 100;
const KEPT_BY = ['finished-ttl', 'job-ttl', 'failed-ttl'] as const;

interface Group {
  readonly subject: Finding['object'];
  readonly members: (Pod | Job)[];
  /** What would remove them. */
  readonly settings: Set<string>;
}

/** One finding for each parent, and in each namespace one for the pods that have none and one for the Jobs. */
export function finishedFindings(objects: readonly KubeObject[], snapshot: Snapshot): Finding[] {
  const groups = new Map<string, Group>();
  for (const object of objects) {
    if (!isLeftover(object)) continue;
    const scope = scopeIn(snapshot, object);
    if (isKeptOnPurpose(scope) || isKept(object, snapshot) || willGo(scope, snapshot)) continue;
    const subject = parentOf(scope);
    const key = `${object.kind} ${object.namespace} ${nameOf(subject)}`;
    const group = groups.get(key) ?? { subject, members: [], settings: new Set() };
    groups.set(key, group);
    group.members.push(object);
    for (const setting of settingsFor(scope)) group.settings.add(setting);
  }
  return [...groups.values()].flatMap(findingOf);
}

function isLeftover(object: KubeObject): object is Pod | Job {
  if (isTerminating(object)) return false;
  if (isJob(object)) return object.finished && !whyNoJobTtl(object);
  if (!isPod(object) || !isFinished(object) || isMirror(object) || isScratch(object)) return false;
  // A Job counts its pods, and the other two replace theirs.
  const kinds = object.ownerReferences.map(workloadKindOf);
  return !kinds.some((kind) => kind === 'Job' || kind === 'StatefulSet' || kind === 'DaemonSet');
}

function isKeptOnPurpose(scope: Scope): boolean {
  const says = (each: KubeObject): boolean =>
    KEPT_BY.some((key) => parseLifetime(ownText(each, key) ?? '').value === NEVER);
  return resolve(scope, 'ignore').value !== 'false' || [scope.object, ...scope.owners].some(says);
}

function willGo({ object, owners, mode }: Scope, snapshot: Snapshot): boolean {
  const isDeleted = (each: KubeObject): boolean =>
    endsOf(scopeIn(snapshot, each), factsIn(snapshot)).some(({ at }) => at < NEVER);
  return owners.some(isTerminating) || (mode === 'enforce' && [object, ...owners].some(isDeleted));
}

function parentOf(scope: Scope): Finding['object'] {
  const { namespace } = scope.object;
  const top = topOf(scope);
  const above = controllerOf(top) ?? (top === scope.object ? top.ownerReferences[0] : undefined);
  if (above) return { namespace, kind: above.kind, name: above.name };
  return top === scope.object ? { namespace, kind: 'Namespace', name: namespace } : top;
}

function settingsFor(scope: Scope): string[] {
  const { object } = scope;
  if (isJob(object)) return [`${KEYS['job-ttl']}=1d`];
  const owners = `${KEYS['finished-owners']}=${[...new Set(object.ownerReferences.map(spellKindOf))].join()}`;
  return [`${KEYS['finished-ttl']}=1h`, ...(takesFinishedTtl(scope) ? [] : [owners])];
}

function findingOf({ subject, members, settings }: Group): Finding | [] {
  const [first] = members.sort((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0) || a.name.localeCompare(b.name));
  if (!first) return [];
  const tally = new Map<string, number>();
  for (const state of members.map(stateOf)) tally.set(state, (tally.get(state) ?? 0) + 1);
  const states = [...tally].sort().map(([state, amount]) => `${amount} ${state}`);
  const noun = isJob(first) ? 'finished Job' : subject.kind === 'Namespace' ? 'finished bare pod' : 'finished pod';
  const rest = members.length > MOST_IN_COMMAND ? `. The command deletes the oldest ${MOST_IN_COMMAND}` : '';
  const remedy = `Under enforce, ${[...settings].join(' with ')} on the namespace would do that`;
  return {
    leak: 'finished',
    object: subject,
    why: `${count(members.length, noun)} (${states.join(', ')}) that nothing is set to remove. ${remedy}${rest}`,
    command: kubectl(first, 'delete', ...members.slice(0, MOST_IN_COMMAND).map(nameOf)),
  };
}

function stateOf(object: Pod | Job): string {
  return isJob(object) ? (object.failed ? 'Failed' : 'Complete') : (object.ending?.reason ?? object.phase);
}
