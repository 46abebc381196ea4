import { HOUR } from '../../base/duration.js';
import { latest } from '../../base/time.js';
import type { Lifetime } from '../../lifetimes/lifetime.js';
import { isPod } from '../../model/objects.js';
import { hasScratchLabel } from '../../model/pod-roles.js';
import { resolve } from '../../model/scope.js';
import { isRun, lastUseOf, whyNoRun, whyNotScratch } from './runs.js';

export const SCRATCH_TTL: Lifetime = {
  key: 'scratch-ttl',
  reason: 'ScratchExpired',
  clock(scope, facts) {
    const { object } = scope;
    if (!isRun(scope)) return undefined;
    const usedAt = latest([object.createdAt, lastUseOf(object)]);
    const [ttl, seenAt] = [
      resolve(scope, 'scratch-ttl').value ?? Infinity,
      isPod(object) ? 0 : facts.firstSeen('scratch'),
    ];
    return {
      is: 'running',
      from: usedAt + ttl > seenAt ? usedAt : seenAt + Math.min(0, 24 * HOUR - ttl),
      because: (ttl) =>
        `it is a scratch ${object.kind.toLowerCase()}, and no attach, exec or port-forward began within its scratch-ttl of ${ttl}`,
    };
  },
  whyVoid: (scope) => whyNoRun(scope) ?? (hasScratchLabel(scope.object) ? whyNotScratch(scope) : undefined),
};
