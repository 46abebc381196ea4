// When a pod or Job may be failed, from the manual.
import { all, hasEnded, inherited, isPod, settingOn, SHORT } from './record.js';

const failsFast = (view) => inherited(view, 'pending-action').text === 'fail-fast';

export function podTimesOut(view) {
  const [pod, owner] = view;
  const isCorrected = owner.kind === 'StatefulSet' && failsFast(view) && pod.revision !== owner.revision;
  const isSpared = pod.restartsAlways && pod.controller !== undefined && !isCorrected;
  const onlyReports = view.at(-1).profile === null && !inherited(view, 'pending-action').text;
  const failable = pod.phase === 'Pending' && pod.node !== undefined && !isSpared && !onlyReports;
  return failable && inherited(view, 'pending-timeout').text === SHORT.text;
}

/** From when a Job may be failed, if at all. The moment is as for `endsOf`. */
export function jobFailsAt(life, view, { record, version, surely, mayHaveBeen }) {
  const [job] = view;
  if (life.kind !== 'Job' || hasEnded(job) || job.terminating || !failsFast(view)) return Infinity;
  const isOwn = (state) => state?.controller === life.uid;
  const pods = all(
    record,
    (each) => isPod(each) && each.states.some((state) => isOwn(state) && state.version < version),
  );
  if (pods.length === 0) {
    const timeout = settingOn(job.template, 'pending-timeout') ?? inherited(view, 'pending-timeout').text;
    return job.template.isRefused && timeout === SHORT.text ? job.createdAt + SHORT.ms : Infinity;
  }
  const works = (state) => isOwn(state) && !state.cutShort && /^(Running|Succeeded)$/.test(state.phase);
  const wasFailed = (state) => isOwn(state) && state.cutShort && state.phase === 'Failed';
  const cannotStart =
    pods.some((pod) => mayHaveBeen(pod).some(wasFailed)) && !pods.some((pod) => surely(pod).every(works));
  return cannotStart ? job.createdAt + SHORT.ms : Infinity;
}
