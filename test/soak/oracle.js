// The promises, said again without the product's code, from what the test did. record.js describes the record of a run.
// An object's own state is judged exactly. The oracle allows 4 s for what the service reads live, 8 s more for what it
// knows from a watch, 2 s on a notice and 15 s for waking; a fault adds its own length. So a notice or the brake is
// required only of terms that had stood for 8 s, and the brake only of an end that is nearer than it ever was.
// The runs share a cluster, so they leave out a pause of all of it, `--brake` and `--cluster-brake`. They also leave out
// `ignore`, `finished-owners`, `init-timeout`, forged marks, a jump backwards, and a notice for what a restore changes.
import { brakeVerdicts, heldByBrake } from './brake.js';
import { jobFailsAt, podTimesOut } from './deadlines.js';
import { endsOf } from './lifetimes.js';
import { noticeFor } from './notices.js';
import { outOfOrder, twoAtATime } from './order.js';
import * as read from './record.js';
import { outageVerdicts, uncountedOutage } from './outages.js';
import { profileVerdicts } from './profiles.js';
import { restoreVerdicts, timelinesOf } from './restores.js';
import { asleepSince, dueFor, owedInSleep, sleepOf, sleepsAbove, sleepVerdicts } from './sleep.js';

const { all, enforces, hasEnded, isHeld, isPod, last, nameOf, namespaceOf, settingOn, SHORT, spelled, statesSince } =
  read;

/** An end that is further off than this is not waited for. */
const SOON_MS = 60_000;

/** What must never happen, as sentences that start with the promise that was broken. */
export const violations = (record) => verdicts(record).flatMap(({ fault }) => fault || []);

/** All that the oracle could judge: `{ subject, check, fault }`. What a doubt excuses is not among them. */
export function verdicts(whole) {
  return timelinesOf(whole).flatMap((record) => {
    const acts = record.writes.map((write) => judge(actOf(write, record)));
    const broken = [...misbound(record), ...outOfOrder(record), ...twoAtATime(record)];
    return [
      ...acts.flatMap(verdictsOn),
      ...broken.map((fault) => ({ subject: 'order', check: 'broken', fault })),
      ...[brakeVerdicts, sleepVerdicts, profileVerdicts, outageVerdicts, restoreVerdicts].flatMap((of) =>
        of(record, acts),
      ),
    ];
  });
}

/** Adds the `right` by which a write was made, or its `fault`, and the `checks` that it was put to. */
function judge(unjudged) {
  const act = { ...unjudged, ...rightTo(unjudged) };
  if (act.fault || act.right === 'teardown') return act;
  return { ...act, fault: heldByPause(act) || (act.end && heldByBrake(act)) };
}

function verdictsOn({ action, life, version, right = 'nothing', checks = [], fault }) {
  const what = `${action === 'sleep' ? 'put to sleep' : action} ${nameOf(life)} at ${version}`;
  return [
    {
      subject: 'writes',
      check: `by ${right}`,
      fault: fault && `no right: to ${what}${fault === true ? '' : `, ${fault}`}`,
    },
    ...checks,
  ];
}

function heldByPause({ record, since, at }) {
  return record.pauses.some(({ from, to = Infinity }) => from < since && to > at) && 'during a pause';
}

/** The object itself is known exactly, since the write was conditional. What is above it was read live. */
function actOf(write, record) {
  const life = record.lives.get(write.uid);
  // The answer to a delete that ends an object at once has no version.
  const version = write.action === 'delete' ? read.deletionOf(life).version : write.version || life.goneAt;
  const before = read.stateBefore(life, version);
  const views = read.viewsOf(record, before, write.since, version).filter((view) => enforces(view.at(-1)));
  const othersSince = life.kind === 'Namespace' ? write.since : read.cachedSince(record, write.since);
  const known = (other) => statesSince(other, othersSince, version);
  const now = read.clusterTime(record, write.at);
  return { ...write, record, life, version, before, views, now, surely: known, mayHaveBeen: known };
}

function rightTo(act) {
  const { action, life, before, views, record, at, now } = act;
  if (action === 'delete' && ownersAreDue(act)) return { right: 'teardown' };
  if (action === 'delete' && views.some((view) => sleepsAbove(record, view))) return { right: 'sleep' };
  if (action === 'delete' || action === 'sleep') return lifetimeOf(act);
  const isGhost = before.node === record.node.name && record.node.removedAt + SHORT.ms <= at;
  if (isGhost && views.length > 0) return { right: 'ghost' };
  if (action !== 'fail') return { fault: true };
  if (views.some((view) => jobFailsAt(life, view, act) <= now)) return { right: 'fail-fast' };
  const isOverdue = isPod(life) && before.createdAt + SHORT.ms <= now && deadlineViews(act).some(podTimesOut);
  return isOverdue ? { right: 'deadline' } : { fault: true };
}

/** `viewsOf` tells an owner's states apart only by their metadata, and a StatefulSet's revision is in its status. */
function deadlineViews({ record, before, views, since, version }) {
  const owner = record.lives.get(before.controller);
  if (owner?.kind !== 'StatefulSet') return views;
  const states = statesSince(owner, since, version).filter(Boolean);
  return [...views, ...views.flatMap(([pod, ...above]) => states.map((state) => [pod, state, ...above]))];
}

function ownersAreDue({ record, before, version }) {
  const wasDue = ({ states, goneAt }) =>
    goneAt < version || states.some((each) => each.version < version && read.isDue(each));
  const wasEnforced = namespaceOf(record).states.some((state) => state.version < version && enforces(state));
  return before.owners.length > 0 && before.owners.every((uid) => wasDue(record.lives.get(uid))) && wasEnforced;
}

function lifetimeOf(act) {
  const { action, life, views, now } = act;
  const ends = views.flatMap((view) => endsOf(life, view, act).map((end) => ({ ...end, view })));
  const over = ends.filter((end) => end.at <= now && (action === 'delete' || sleepOf(end, end.view) > 0));
  const judged = over.map((end) => {
    const [notice, outage] = [noticeFor(end, act), uncountedOutage(end, act)];
    const isEarly = dueFor(act, end, end.view) > now && 'before its sleep was over';
    const checks = [...notice.checks, ...outage.checks];
    return { right: end.key, end, checks, fault: isEarly || notice.fault || outage.fault };
  });
  const wasKept = ends.some(({ at, unkept }) => unkept <= now && at > now);
  return judged.find(({ fault }) => !fault) ?? judged[0] ?? { fault: wasKept ? 'while it was kept' : true };
}

/** The garbage collector does the deleting for an `owner`, so the reference is what has to be right. */
function misbound(record) {
  const isWrong = (state) =>
    settingOn(state, 'owner') &&
    state.owners.some((uid) => spelled(record.lives.get(uid)) !== settingOn(state, 'owner').toLowerCase());
  return all(record, ({ states }) => states.some(isWrong)).map((life) => `owner: ${nameOf(life)} was bound to another`);
}

/** What the service still owes. Once the faults and the pause have ended, this has to become empty. */
export function outstanding(record, now = Date.now()) {
  return all(record, (life) => !life.goneAt).flatMap((life) => {
    const debt = owed(life, record, now);
    return debt ? `stuck: ${nameOf(life)} ${debt}` : [];
  });
}

const viewOf = (record, life) => read.viewsOf(record, last(life), Infinity, Infinity)[0];

function owed(life, record, now) {
  const [state, namespace] = [last(life), last(namespaceOf(record))];
  if (state.terminating && isHeld(state)) return 'is still held';
  if (namespace.terminating) return life.kind !== 'Namespace' && 'outlives its Namespace';
  if (!enforces(namespace) && isHeld(state)) return 'keeps the finalizer';
  if (!enforces(namespace)) return !state.terminating && owedInSleep(record, life, viewOf(record, life), [], now);
  if (isPod(life) && state.node === record.node.name && !hasEnded(state)) return 'is on a node that is gone';
  if (state.terminating) return false;

  const current = (other) => [other.goneAt ? undefined : last(other)];
  const moment = { record, version: Infinity, since: now, surely: current, mayHaveBeen: current };
  const view = viewOf(record, life);
  const ends = endsOf(life, view, moment);
  const next = { record, life, before: state, action: asleepSince(state) ? 'delete' : 'sleep' };
  const end = ends.find((each) => dueFor(next, each, view) < read.clusterTime(record, now) + SOON_MS);
  if (end) return `outlives its ${end.key}`;
  const inSleep = owedInSleep(record, life, view, ends, now);
  if (inSleep) return inSleep;
  const named = state.owners.length === 0 && settingOn(state, 'owner')?.toLowerCase();
  if (all(record, (each) => spelled(each) === named && !read.deletionOf(each)).length > 0) return 'is not bound';
  if (!state.isFailing && jobFailsAt(life, view, moment) < Infinity) return 'does not fail fast';
  if (read.isParent(life)) return state.owners.length === 0 && !isHeld(state) && 'lacks the finalizer';
  return isPod(life) && podTimesOut(view) && !state.cutShort && 'outlives its pending deadline';
}
