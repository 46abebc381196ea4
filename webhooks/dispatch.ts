import { messageOf } from '../src/base/errors.js';
import type { Admission } from '../src/model/admission.js';
import { idOf, type Kind, KINDS } from '../src/model/kinds.js';
import { isMirror, isTerminating, type KubeObject } from '../src/model/objects.js';
import { withProfile } from '../src/model/profiles.js';
import type { RawObject } from '../src/model/raw.js';
import { nextOwnerOf } from '../src/model/scope.js';
import { trim } from '../src/model/trim.js';
import { type Answer, isWellFormed, kindIn, metadataOf, resourceIn, type ReviewRequest } from './review.js';
import { type Route, rulesFor } from './routes.js';
import { failClosed, RuleRun } from './rule-run.js';
import { reviewDelete } from './rules/deletes.js';
import type { Sources } from './rules/rule.js';

/**
 * Runs a route's rules over a review. It never fails: what goes wrong allows, except on a route that fails
 * closed. There is a promise only if a rule has to read, since every pod create waits for this.
 */
export function dispatch(route: Route, request: ReviewRequest, sources: Sources): Answer | Promise<Answer> {
  const failure = (error: unknown): Answer => {
    sources.log.warn({ webhook: route.name, error: messageOf(error) }, 'could not judge a review');
    return { failed: true, denial: failClosed(route, error) };
  };
  const judge = (admission: Admission): Answer | Promise<Answer> =>
    admission.mode === 'off' ? {} : new RuleRun(route, admission, sources).next();
  try {
    if (request.operation === 'DELETE') return reviewDelete(request, sources);
    const admission = admissionIn(request, sources);
    if (!admission || isMirror(admission.object) || rulesFor(route, admission).length === 0) return {};
    if (route.name === 'mutate' && isTerminating(admission.old ?? admission.object)) return {};
    // The API server called, so the namespace has opted in. If the cache disagrees, it is behind.
    const expected = route.inDoubt ? admission.mode === 'enforce' : admission.mode !== 'off';
    const reading = isBelowUnlistedPod(admission, sources)
      ? withLiveScope(admission, sources)
      : !expected && withLiveNamespace(admission, sources);
    const answer = reading ? reading.then(judge) : judge(admission);
    return answer instanceof Promise ? answer.catch(failure) : answer;
  } catch (error) {
    return failure(error);
  }
}

function admissionIn(request: ReviewRequest, { cache, client }: Sources): Admission | undefined {
  const { operation, namespace = '' } = request;
  const known = kindIn(request);
  const resource = known ? undefined : resourceIn(request);
  const kind = known ?? (resource && idOf(resource.group, resource.kind));
  const sent = [request.object, request.oldObject];
  const [raw, oldObject] = !known || KINDS[known].metadataOnly ? sent.map(metadataOf) : sent;
  const rawOld = operation === 'UPDATE' && isWellFormed(oldObject) ? oldObject : undefined;
  if (!kind || !isWellFormed(raw) || (operation !== 'CREATE' && !rawOld)) return undefined;

  const { object, owners, namespace: above, mode, flags } = cache.scopeOf(trimIn(namespace, kind, raw));
  return {
    object,
    owners,
    namespace: above,
    // A namespace's own keys are judged whatever its label says.
    mode: kind === 'Namespace' ? 'enforce' : mode,
    flags,
    old: rawOld && withProfile(trimIn(namespace, kind, rawOld), cache.installation.profiles),
    resource,
    raw,
    rawOld,
    user: request.userInfo ?? {},
    fieldManager: request.options?.fieldManager || undefined,
    dryRun: request.dryRun === true,
    now: client.clock.now(),
  };
}

function trimIn(namespace: string, kind: Kind, raw: RawObject): KubeObject {
  const object = trim(kind, raw);
  return kind === 'Namespace' || object.namespace === namespace ? object : { ...object, namespace };
}

async function withLiveNamespace(admission: Admission, { cache, live }: Sources): Promise<Admission> {
  const { object } = admission;
  return { ...admission, ...cache.scopeOf(object, await live.object('Namespace', '', object.namespace)) };
}

/** A replica answers before it has listed the pods, and a pod passes its settings down to what it owns. */
function isBelowUnlistedPod({ object, owners }: Admission, { cache }: Sources): boolean {
  return !cache.hasListed('Pod') && object.kind !== 'Namespace' && nextOwnerOf(owners.at(-1) ?? object)?.kind === 'Pod';
}

async function withLiveScope(admission: Admission, { cache, live }: Sources): Promise<Admission> {
  return { ...admission, ...(await live.scopeOf(admission.object, cache.installation).catch(() => undefined)) };
}
