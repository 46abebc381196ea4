// What holds while both replicas are down, from the manual.
import * as read from './record.js';

const { CLOCK_MS, enforces, nameOf, namespaceOf, settingOn, span } = read;

/** Of users' requests, exactly two kinds are refused: the first delete of a held parent, and an `exclusive` pod. */
export function outageVerdicts(record) {
  const { outage } = record.met;
  const during = record.requests.filter(({ from, to }) => from > outage?.from && to < outage.to);
  return during.flatMap((request) => {
    const { verb, found, isExclusive, refusal, from, to } = request;
    const wasRefused = /failed calling webhook/.test(refusal ?? '');
    if (refusal && !wasRefused) return [];
    const modes = read
      .statesSince(namespaceOf(record), from - read.OPT_IN_MS, read.versionAt(record, to + read.OPT_IN_MS))
      .filter(Boolean);
    const isGuarded = isExclusive || (found !== undefined && read.isHeld(found) && !found.terminating);
    const verdict = (check, fault) => ({
      subject: 'outage',
      check,
      fault: fault && `outage: the ${verb} of ${nameOf(request)} ${fault}`,
    });
    if (!isGuarded || !modes.some(enforces)) return verdict(`${verb}s to be admitted`, wasRefused && 'was refused');
    // The control plane may have deleted it first.
    const isSure = modes.every((state) => enforces(state) && !state.terminating) && !found?.isOwned;
    return isSure ? verdict(`${verb}s to be refused`, !wasRefused && 'was accepted') : [];
  });
}

/** An outage lengthens an `idle-ttl` that it overlapped, at most by a notice. Gives `{ checks, fault }` for an act. */
export function uncountedOutage({ key, view, unkept, bound }, { record, now }) {
  const { outage } = record.met;
  const from = unkept - span(settingOn(view[0], 'idle-ttl'));
  const overlaps = now > outage?.to && unkept > outage.from && from < outage.to;
  if (key !== 'idle-ttl' || !overlaps || bound < Infinity) return { checks: [] };
  const notice = span(read.inherited(view, 'expiry-notice').text ?? read.NOTICE.text);
  const due = unkept + Math.min(outage.to - Math.max(outage.from, from), notice);
  const checks = due > outage.to ? [{ subject: 'outage', check: 'idle-ttls lengthened' }] : [];
  return { checks, fault: now + 2 * CLOCK_MS < due && 'as if an outage had been idleness' };
}
