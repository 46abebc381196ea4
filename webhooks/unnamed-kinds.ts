import type { Admission } from '../src/model/admission.js';
import { idOf } from '../src/model/kinds.js';
import type { RawObject } from '../src/model/raw.js';
import { trim } from '../src/model/trim.js';
import { type Answer, isWellFormed, metadataOf, type ReviewRequest } from './review.js';
import type { Route } from './routes.js';
import { RuleRun } from './rule-run.js';
import { type Sources, standingFor } from './rules/rule.js';

export async function judgeUnnamedKind(route: Route, request: ReviewRequest, sources: Sources): Promise<Answer> {
  const { cache, client, live } = sources;
  const { namespace = '', resource: { group = '', resource: plural } = {} } = request;
  const kind = request.kind?.kind;
  const [raw, stored] = [request.object, request.oldObject].map(metadataOf);
  if (typeof kind !== 'string' || typeof plural !== 'string' || !isWellFormed(raw)) return {};

  const rawOld = isWellFormed(stored) ? stored : undefined;
  const trimmed = ({ metadata }: RawObject): Admission['object'] =>
    trim(idOf(group, kind), { metadata: { ...metadata, namespace } });
  const scope = cache.scopeOf(trimmed(raw));
  const admission: Admission = {
    ...scope,
    // The API server called, so the namespace has opted in. If the cache disagrees, it is behind.
    mode: scope.mode === 'off' ? (await live.scopeOf(scope.object, cache.installation)).mode : scope.mode,
    old: rawOld && trimmed(rawOld),
    raw,
    rawOld,
    user: request.userInfo ?? {},
    fieldManager: undefined,
    dryRun: request.dryRun === true,
    now: client.clock.now(),
  };
  if (admission.mode === 'off') return {};

  const rules = route.unnamedKinds?.map((rule) =>
    standingFor(rule, () => rule(admission, sources, { kind, group, plural })),
  );
  return new RuleRun(route, admission, sources).next(rules ?? []);
}
