import { formatDuration, NEVER, SECOND } from '../../base/duration.js';
import { commandLine, nameOf } from '../../base/text.js';
import { formatTime, latest, wholeSecond } from '../../base/time.js';
import type { Admission, Verdict } from '../../model/admission.js';
import { MARKS } from '../../model/names.js';
import {
  controllerOf,
  isPod,
  isTerminating,
  kubectl,
  nodeNamed,
  type Node,
  type Pod,
  type Startup,
} from '../../model/objects.js';
import type { Anchors, Facts, Moment, Plan } from '../../model/plan.js';
import { wasFailedByUs } from '../../model/pod-roles.js';
import { isManaged, lowestCeiling, resolve, type Resolved, type Scope } from '../../model/scope.js';
import { KEYS, type SettingValues } from '../../model/settings.js';
import type { StatefulSet } from '../../model/stateful-sets.js';
import { imagesOf } from '../../model/trim-pod.js';
import { causeOf, isPullFailure, isSilent, KUBELET_SILENT, nodeOf } from './cause.js';
import { graceEndOf } from './grace.js';
import { markOf, pastMarkOf, TOLERANCE_MS } from '../../model/marks.js';
import { outcomeOf } from './outcome.js';
import { correctedSetOf, OUTDATED } from './outdated.js';

/** A kubelet that could not reach the API server sends its pods' status again within ten seconds. */
const STATUS_CATCH_UP_MS = 12 * SECOND;

const NO_MARKS = {
  [MARKS.pendingDeadline]: undefined,
  [MARKS.lastProgress]: undefined,
  [MARKS.pullFailingSince]: undefined,
};

export interface Deadline extends Anchors {
  readonly at: number;
  /** The one that runs out. */
  readonly setting: Resolved<number>;
}

/** The marks for a new pod, or for one whose update is progress. Marks copied from another pod are discarded. */
export function stampDeadline(admission: Admission<Pod>): Verdict {
  const { object: pod, old, now } = admission;
  if (old && !isProgress(admission)) return {};
  if (!isManaged(admission)) return old ? {} : { edit: { annotations: NO_MARKS } };
  if (old && wasFailedByUs(old)) {
    const fate = old.phase === 'Failed' ? ' and cannot start again' : ', which cannot be undone';
    return { warnings: [`${nameOf(pod)} ${outcomeOf(old)}${fate}: re-create it`] };
  }
  if (old && !old.startup) return {};

  const recent = (mark: number | undefined, offset = 0): number | undefined =>
    mark !== undefined && Math.abs(mark - offset - now) <= TOLERANCE_MS ? mark : undefined;
  const timeout = resolve(admission, 'pending-timeout').value ?? NEVER;
  const progress = recent(markOf(pod, MARKS.lastProgress)) ?? wholeSecond(now);
  const deadline = recent(markOf(pod, MARKS.pendingDeadline), timeout) ?? progress + timeout;
  const annotations: Record<string, string | undefined> = { ...NO_MARKS };
  if (timeout !== NEVER) annotations[MARKS.pendingDeadline] = formatTime(deadline);
  // Left off a gated pod: if its gates are lifted during an outage, the controller then starts a full deadline.
  if (!pod.startup?.gated) annotations[MARKS.lastProgress] = formatTime(progress);
  return { edit: { annotations } };
}

function isProgress({ raw, rawOld, object, old }: Admission<Pod>): boolean {
  return imagesOf(raw) !== imagesOf(rawOld ?? {}) || (old?.startup?.gated === true && object.startup?.gated === false);
}

/** Undefined for a pod that is not stuck, or that may wait for ever. The `pending-deadline` mark is never an input. */
export function deadlineOf(scope: Scope<Pod>, moment: Moment): Deadline | undefined {
  const { now, watchingSince, imageChangedAt = watchingSince, fallbackAnchors } = moment;
  const pod = scope.object;
  if (!isUnstarted(pod) || !isManaged(scope)) return undefined;
  const { startup } = pod;
  const limit = resolve(scope, startup.initRun ? 'init-timeout' : 'pending-timeout');
  if (limit.value === undefined) return undefined;

  const marked = latest([pastMarkOf(pod, MARKS.lastProgress, now), fallbackAnchors?.lastProgress]);
  const lastProgress = latest([
    marked || wholeSecond(now),
    pod.createdAt,
    startup.progressAt,
    startup.imageWrittenAt < imageChangedAt ? startup.imageWrittenAt : 0,
  ]);
  if (startup.initRun) {
    // The kubelet's clock may be behind, and no run is older than its pod.
    const at = wholeSecond(latest([startup.initRun.since ?? NEVER, pod.createdAt]) + limit.value);
    return at === NEVER ? undefined : { at, setting: limit, lastProgress, pullFailingSince: undefined };
  }
  const stored = latest([pastMarkOf(pod, MARKS.pullFailingSince, now), fallbackAnchors?.pullFailingSince]);
  const firstFailure = stored >= lastProgress ? stored : Math.max(wholeSecond(now), lastProgress);
  const pullFailingSince = startup.blocked.some(isPullFailure) ? firstFailure : undefined;

  const image = imageTimeoutOf(scope, limit);
  const [byProgress, byPull] = [lastProgress + limit.value, (pullFailingSince ?? NEVER) + (image.value ?? NEVER)];
  const at = wholeSecond(Math.min(byProgress, byPull));
  return at === NEVER
    ? undefined
    : { at, setting: byPull < byProgress ? image : limit, lastProgress, pullFailingSince };
}

/** A more specific `pending-timeout` sets it aside, though no further than a ceiling lets `never`. */
function imageTimeoutOf(scope: Scope, pending: Resolved<number>): Resolved<number> {
  const image = resolve(scope, 'image-timeout');
  if (pending.level >= image.level) return image;
  const ceiling = (image.value ?? NEVER) < NEVER ? lowestCeiling(scope, 'image-timeout') : undefined;
  return { ...image, value: ceiling?.most ?? NEVER, cappedBy: ceiling?.by };
}

export function overridesImageTimeout(scope: Scope): boolean {
  return imageTimeoutOf(scope, resolve(scope, 'pending-timeout')).value !== resolve(scope, 'image-timeout').value;
}

/** Whether its `pending-timeout` counts against this pod. */
export function isWaitingToStart(pod: Pod): boolean {
  return isUnstarted(pod) && !pod.startup.initRun;
}

export function isUnstarted(pod: Pod): pod is Pod & { readonly startup: Startup } {
  const { startup } = pod;
  if (!startup || isTerminating(pod) || pod.cutShort) return false;
  return !startup.gated && !startup.hasRun;
}

/** What happens to a Pending pod at its deadline, and why. Undefined once that has happened. */
export function planForDeadline(above: Scope, facts: Facts): Plan | undefined {
  const pod = above.object;
  if (!isPod(pod) || !pod.startup) return undefined;
  const [scope, node] = [{ ...above, object: pod }, nodeOf(pod, facts)];
  const deadline = deadlineOf(scope, facts);
  const action = deadline && resolve(scope, 'pending-action').value;
  if (!deadline || !action) return undefined;

  const silent = isSilent(pod, node);
  // `fail` fails it whatever its revision.
  const corrected = silent || action === 'fail' ? undefined : correctedSetOf(scope);
  const spared = corrected ? whyNotReplaced(pod, corrected, action) : whySpared(pod, action, silent);
  const onlyRecorded = spared !== undefined || scope.mode === 'audit';
  const { reportedFor } = pod;
  const isSaid = (reportedFor === KUBELET_SILENT) === silent && (reportedFor === OUTDATED) === Boolean(corrected);
  if (onlyRecorded && reportedFor !== undefined && isSaid) return undefined;

  const { events, reportAgainAt = 0 } = facts;
  const cause = causeOf(pod, node, events);
  const reason = corrected ? OUTDATED : cause.reason;
  const { setting } = deadline;
  const outdated = corrected ? `is of an outdated revision of ${nameOf(corrected)}, and ` : '';
  const because = `it ${outdated}did not start within its ${setting.key} of ${formatDuration(setting.value ?? NEVER)}: ${cause.text}`;
  const due = onlyRecorded ? Math.max(deadline.at, reportAgainAt) : deadline.at;
  const reads = pod.nodeName && { restsOn: [nodeNamed(pod.nodeName)], readsEvents: true };
  const plan = { at: due, reason, because, setting, unless: 'it makes progress', ...reads };
  if (spared) return { ...plan, action: 'report', spared };
  const freshAt = Math.max(whenStatusIsFresh(pod, node, deadline.at, facts), graceEndOf(pod.startup, events));
  return { ...plan, at: pod.nodeName ? Math.max(due, freshAt) : due, action: 'fail' };
}

/** After an outage of the node or the control plane, a pod that shows as Pending may have been running all along. */
function whenStatusIsFresh(pod: Pod, node: Node | undefined, deadline: number, { watchingSince }: Moment): number {
  const nodeReturnedAt = node && node.changedAt > (pod.createdAt ?? 0) ? node.changedAt : 0;
  const overdueAtStart = deadline < watchingSince ? watchingSince : 0;
  return Math.max(deadline, Math.max(nodeReturnedAt, overdueAtStart) + STATUS_CATCH_UP_MS);
}

function whyNotReplaced(pod: Pod, set: StatefulSet, setting: SettingValues['pending-action']): string | undefined {
  if (setting === 'fail-fast' && !set.rollout.onDelete) return undefined;
  return `it is replaced only once it is deleted (${commandLine(...kubectl(pod, 'delete', nameOf(pod)))})`;
}

function whySpared(pod: Pod, setting: SettingValues['pending-action'], silent: boolean): string | undefined {
  if (setting === 'report') return 'its pending-action is report';
  if (silent) return 'it may be running without anyone hearing of it';
  if (setting === 'fail') return undefined;
  if (!pod.nodeName) return `it may be queuing for room (${KEYS['pending-action']}=fail would fail it)`;
  return pod.restartsAlways && controllerOf(pod) ? 'its controller would only replace it with one like it' : undefined;
}
