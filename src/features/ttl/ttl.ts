import { SECOND } from '../../base/duration.js';
import { formatTime } from '../../base/time.js';
import type { Lifetime } from '../../lifetimes/lifetime.js';
import { isNamedKind } from '../../model/kinds.js';
import { ownText, resolveUncapped } from '../../model/scope.js';
import { expiryOf } from '../../model/setting-forms.js';
import { mayExpire, whyNoOwnLifetime } from './own-lifetime.js';

/** A time that the first release could not read: a date alone, or one without colons. */
export function isNewSpelling(text: string): boolean {
  return /^\s*\d{4}-\d\d-\d\d(?![T ]\d\d:)/i.test(text);
}

export const TTL: Lifetime = {
  key: 'ttl',
  reason: 'TtlExpired',
  isObeyedAsTyped: true,
  clock(scope, facts) {
    const { object } = scope;
    if (ownText(object, 'ttl') === undefined || !mayExpire(scope, facts.index)) return undefined;
    const { value, text = '' } = resolveUncapped(scope, 'ttl');
    const until = value && 'at' in value && `until ${formatTime(value.at)}`;
    const { deployedAt = 0, createdAt = 0 } = object;
    const at = value ? expiryOf(value, createdAt) : Infinity;
    const wasVoid = (isNamedKind(object.kind) || isNewSpelling(text)) && at <= facts.firstSeen(`${scope.mode} ${text}`);
    const wasUnkept = deployedAt > Math.max(at, createdAt + SECOND) && deployedAt < facts.watchingSince;
    return {
      is: 'running',
      unexpected: wasVoid || wasUnkept,
      from: object.createdAt ?? 0,
      because: (ttl) => `its ttl ${until || `of ${ttl}`} is over`,
    };
  },
  setting(scope) {
    const { createdAt = 0 } = scope.object;
    const setting = resolveUncapped(scope, 'ttl');
    return { ...setting, value: setting.value && expiryOf(setting.value, createdAt) - createdAt };
  },
  whyVoid: whyNoOwnLifetime,
};
