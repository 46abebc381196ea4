// What the service did in one namespace, from the requests that passed its proxies.
import { ASLEEP } from './record.js';
import { asleepSince } from './sleep.js';

/** From the first live read for an action to its write, when no fault is in the way. */
const READING_MS = 4000;
/** The service starts again when its reads have taken longer than 10 s, and its write may then be delayed too. */
const DISTURBED_MS = 15_000;

/** The service's `--review-timeout`, for which admission waits before it fails open. */
const SILENCE_MS = 10_000;

const arrivalOf = ({ at }) => performance.timeOrigin + at;

/** When requests were disturbed. One that got no answer lasted until its sender gave up. */
export function faultsIn(requests) {
  return requests
    .filter((each) => each.faulted)
    .map((each) => ({
      from: arrivalOf(each),
      to: each.answeredAt ?? arrivalOf(each) + (each.status ? 0 : SILENCE_MS),
    }));
}

/** The deletes, fails and sleeps that succeeded. `since` is the earliest that the reads before one can have been made. */
export function writesIn(requests) {
  const sleeps = new Set();
  return requests.flatMap((request) => {
    const action = request.status === 200 && actionOf(request);
    if (!action) return [];
    const { metadata, details } = JSON.parse(request.answer);
    if (action === 'sleep') {
      // The later writes of one sleep only keep its mark up to date.
      const sleep = `${metadata.uid} ${asleepSince({ asleep: JSON.parse(request.body).metadata.annotations[ASLEEP] })}`;
      if (sleeps.has(sleep)) return [];
      sleeps.add(sleep);
    }
    const at = request.answeredAt;
    const delays = faultsIn(requests).map(({ from }) => from);
    const from = Math.min(arrivalOf(request), ...delays.filter((time) => time > at - DISTURBED_MS));
    const version = Number(metadata.resourceVersion);
    return { action, uid: metadata.uid ?? details.uid, version, at, since: from - READING_MS };
  });
}

function actionOf({ method, resource, body }) {
  if (method === 'DELETE') return JSON.parse(body).gracePeriodSeconds === 0 ? 'force-delete' : 'delete';
  if (method === 'PATCH' && /"kube-tether.io\/asleep":"/.test(body)) return 'sleep';
  const fails = { pods: /"activeDeadlineSeconds"|"phase":"Failed"/, jobs: /"FailureTarget"/ }[resource];
  return method === 'PATCH' && fails?.test(body) && 'fail';
}
