// The promises, said again without the product's code. record.js describes the record of a run.
// An object's own state is judged exactly. The oracle allows 4 s for what the service reads live, 8 s more for what it
// knows from a watch, and 2 s on a notice; a fault adds its own length. The brake is judged only in runs with no approval
// and no ceiling. The runs share a cluster, so they leave out a pause of all of it, `--brake` and `--cluster-brake`.
// They also leave out `ignore`, `finished-owners` and `init-timeout`.
import { jobFailsAt, podTimesOut } from './deadlines.js';
import { endsOf } from './lifetimes.js';
import { outOfOrder, twoAtATime } from './order.js';
import * as read from './record.js';
import { heldByBrake, heldByPause, lacksNotice } from './restraints.js';

const { all, enforces, hasEnded, isHeld, isPod, last, nameOf, namespaceOf, settingOn, SHORT, statesSince } = read;

/** An end that is further off than this is not waited for. */
const SOON_MS = 60_000;

/** What must never happen, as sentences that start with the promise that was broken. */
export function violations(record) {
  const wrongs = judge(record).flatMap(({ action, life, version, fault }) =>
    fault ? `no right: to ${action} ${nameOf(life)} at ${version}${fault === true ? '' : `, ${fault}`}` : [],
  );
  return [...wrongs, ...misbound(record), ...outOfOrder(record), ...twoAtATime(record)];
}

/** Each write of the service, with the `right` by which it was made, or its `fault`. */
export function judge(record) {
  const acts = record.writes.map((write) => actOf(write, record)).map((act) => ({ ...act, ...rightTo(act) }));
  return acts.map((act) => {
    if (act.fault || act.right === 'teardown') return act;
    return { ...act, fault: heldByPause(act) || (act.right.endsWith('ttl') && heldByBrake(act)) };
  });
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
  return { ...write, record, life, version, before, views, surely: known, mayHaveBeen: known };
}

function rightTo(act) {
  const { action, life, before, views, record, at } = act;
  if (action === 'delete') return ownersAreDue(act) ? { right: 'teardown' } : lifetimeOf(act);
  const isGhost = before.node === record.node.name && record.node.removedAt + SHORT.ms <= at;
  if (isGhost && views.length > 0) return { right: 'ghost' };
  if (action !== 'fail') return { fault: true };
  if (views.some((view) => jobFailsAt(life, view, act) <= at)) return { right: 'fail-fast' };
  const isOverdue = isPod(life) && before.createdAt + SHORT.ms <= at && deadlineViews(act).some(podTimesOut);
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
  const ends = act.views.flatMap((view) => endsOf(act.life, view, act).map((end) => ({ ...end, view })));
  const over = ends.filter(({ at }) => at <= act.at).map((end) => ({ ...end, fault: lacksNotice(end, end.view, act) }));
  const allowed = over.find(({ fault }) => !fault);
  if (allowed) return { right: allowed.key };
  return { fault: over[0]?.fault ?? (ends.some(({ unkept }) => unkept <= act.at) ? 'while it was kept' : true) };
}

const spelled = (life) => nameOf(life).toLowerCase();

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

function owed(life, record, now) {
  const [state, namespace] = [last(life), last(namespaceOf(record))];
  if (state.terminating && isHeld(state)) return 'is still held';
  if (namespace.terminating) return life.kind !== 'Namespace' && 'outlives its Namespace';
  if (!enforces(namespace)) return isHeld(state) && 'keeps the finalizer';
  if (isPod(life) && state.node === record.node.name && !hasEnded(state)) return 'is on a node that is gone';
  if (state.terminating) return false;

  const current = (other) => [other.goneAt ? undefined : last(other)];
  const moment = { record, version: Infinity, since: now, surely: current, mayHaveBeen: current };
  const [view] = read.viewsOf(record, state, Infinity, Infinity);
  const end = endsOf(life, view, moment).find(({ at }) => at < now + SOON_MS);
  if (end) return `outlives its ${end.key}`;
  const named = state.owners.length === 0 && settingOn(state, 'owner')?.toLowerCase();
  if (all(record, (each) => spelled(each) === named && !read.deletionOf(each)).length > 0) return 'is not bound';
  if (!state.isFailing && jobFailsAt(life, view, moment) < Infinity) return 'does not fail fast';
  if (read.isParent(life)) return state.owners.length === 0 && !isHeld(state) && 'lacks the finalizer';
  return isPod(life) && podTimesOut(view) && !state.cutShort && 'outlives its pending deadline';
}
