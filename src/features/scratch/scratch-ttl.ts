import { latest } from '../../base/time.js';
import type { Lifetime } from '../../lifetimes/lifetime.js';
import { hasScratchLabel } from '../../model/pod-roles.js';
import { isRun, lastUseOf, whyNoRun, whyNotScratch } from './runs.js';

export const SCRATCH_TTL: Lifetime = {
  key: 'scratch-ttl',
  reason: 'ScratchExpired',
  clock(scope, { now }) {
    const { object } = scope;
    if (!isRun(scope)) return undefined;
    return {
      is: 'running',
      from: latest([object.createdAt, lastUseOf(object, now)]),
      after: 'its creation or last attach, exec or port-forward',
      because: (ttl) =>
        `it is a scratch ${object.kind.toLowerCase()}, and no attach, exec or port-forward began within its scratch-ttl of ${ttl}`,
    };
  },
  whyVoid: (scope) => whyNoRun(scope) ?? (hasScratchLabel(scope.object) ? whyNotScratch(scope) : undefined),
};
