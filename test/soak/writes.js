// What the service did in one namespace, from the requests that passed its proxies.

/** From the first live read for an action to its write, when no fault is in the way. */
const READING_MS = 4000;
/** The service starts again when its reads have taken longer than 10 s, and its write may then be delayed too. */
const DISTURBED_MS = 15_000;

const arrivalOf = ({ at }) => performance.timeOrigin + at;

/** The deletes and fails that succeeded. `since` is the earliest that the reads before one can have been made. */
export function writesIn(requests) {
  return requests.flatMap((request) => {
    const action = request.status === 200 && actionOf(request);
    if (!action) return [];
    const { metadata, details } = JSON.parse(request.answer);
    const at = request.answeredAt;
    const delays = requests.filter((each) => each.faulted).map(arrivalOf);
    const from = Math.min(arrivalOf(request), ...delays.filter((time) => time > at - DISTURBED_MS));
    const version = Number(metadata.resourceVersion);
    return { action, uid: metadata.uid ?? details.uid, version, at, since: from - READING_MS };
  });
}

function actionOf({ method, resource, body }) {
  if (method === 'DELETE') return JSON.parse(body).gracePeriodSeconds === 0 ? 'force-delete' : 'delete';
  const fails = { pods: /"activeDeadlineSeconds"|"phase":"Failed"/, jobs: /"FailureTarget"/ }[resource];
  return method === 'PATCH' && fails?.test(body) && 'fail';
}
