import { formatTime } from '../../base/time.js';
import type { Lifetime } from '../../lifetimes/lifetime.js';
import { ownText, resolveUncapped } from '../../model/scope.js';
import { expiryOf } from '../../model/setting-forms.js';
import { mayExpire, whyNoOwnLifetime } from './own-lifetime.js';

export const TTL: Lifetime = {
  key: 'ttl',
  reason: 'TtlExpired',
  endsInSleep: true,
  isObeyedAsTyped: true,
  clock(scope, facts) {
    const { object } = scope;
    if (ownText(object, 'ttl') === undefined || !mayExpire(scope, facts.index)) return undefined;
    const { value } = resolveUncapped(scope, 'ttl');
    const until = value && 'at' in value && `until ${formatTime(value.at)}`;
    return { is: 'running', from: object.createdAt ?? 0, because: (ttl) => `its ttl ${until || `of ${ttl}`} is over` };
  },
  setting(scope) {
    const { createdAt = 0 } = scope.object;
    const setting = resolveUncapped(scope, 'ttl');
    return { ...setting, value: setting.value && expiryOf(setting.value, createdAt) - createdAt };
  },
  whyVoid: whyNoOwnLifetime,
};
