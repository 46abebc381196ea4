import { formatTime, latest } from '../../base/time.js';
import type { Lifetime } from '../../lifetimes/lifetime.js';
import type { ObjectIndex } from '../../model/object-index.js';
import type { KubeObject } from '../../model/objects.js';
import { ownText } from '../../model/scope.js';
import { mayExpire, whyNoOwnLifetime } from './own-lifetime.js';

export const IDLE_TTL: Lifetime = {
  key: 'idle-ttl',
  reason: 'TtlExpired',
  cappedBy: ['ttl'],
  clock(scope, { index }) {
    if (ownText(scope.object, 'idle-ttl') === undefined || !mayExpire(scope, index)) return undefined;
    const from = lastDeployOf(scope.object, index);
    if (!from) return { is: 'waiting', until: 'its next deploy', why: 'its managedFields show no write by a client' };
    return {
      is: 'running',
      from,
      because: (ttl, terms) => `it was last deployed at ${formatTime(terms.from)}, and its idle-ttl of ${ttl} is over`,
    };
  },
  whyVoid: whyNoOwnLifetime,
};

/** For a Namespace, the newest among it and what in it has no owner. */
function lastDeployOf(object: KubeObject, index: ObjectIndex): number | undefined {
  const contents = object.kind === 'Namespace' ? index.inNamespace(object.name) : [];
  const deployed = [object, ...contents.filter(({ ownerReferences }) => ownerReferences.length === 0)];
  const time = latest(deployed.map(({ deployedAt }) => deployedAt));
  return time > 0 ? latest([time, object.createdAt]) : undefined;
}
