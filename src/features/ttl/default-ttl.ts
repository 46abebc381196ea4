import { formatDuration, NEVER } from '../../base/duration.js';
import { alternatives, quote } from '../../base/text.js';
import { type Lifetime, settingOf } from '../../lifetimes/lifetime.js';
import { defaultFor, kindMeantBy } from '../../model/default-ttl.js';
import { gitOpsToolOf } from '../../model/deployed-by.js';
import type { Kind } from '../../model/kinds.js';
import { FOREIGN_LABELS } from '../../model/names.js';
import { lowestCeiling, ownText, type Resolved, resolveUncapped, type Scope } from '../../model/scope.js';
import { IDLE_TTL } from './idle-ttl.js';
import { mayExpire } from './own-lifetime.js';
import { TTL } from './ttl.js';

/** What the cluster and Helm keep for themselves. */
const KEPT_BY_OTHERS: Partial<Record<Kind, RegExp>> = {
  ConfigMap: /^(kube-root-ca\.crt|openshift-service-ca\.crt|istio-ca-root-cert)$|^sh\.helm\.release\./,
  Secret: /^sh\.helm\.release\.|^(default|builder|deployer)-(dockercfg|token)-/,
  ServiceAccount: /^(default|builder|deployer)$/,
};

export const DEFAULT_TTL: Lifetime = {
  key: 'default-ttl',
  reason: 'TtlExpired',
  cappedBy: ['ttl'],
  clock(scope, { index }) {
    const { object } = scope;
    const isClaim = object.kind === 'PersistentVolumeClaim';
    if (!isCovered(scope) || !mayExpire(scope, index)) return undefined;
    if (isClaim && index.podsMounting(object).size > 0) return { is: 'spared', why: 'a pod mounts it' };
    return {
      is: 'running',
      from: object.createdAt ?? 0,
      readsPods: isClaim,
      because: (ttl, { key }) =>
        key === 'default-ttl'
          ? `it has no lifetime of its own, and the default-ttl of ${ttl} is over`
          : `it has reached the ceiling of ${ttl} on its ttl`,
    };
  },
  setting(scope) {
    const own = [TTL, IDLE_TTL].flatMap((each) =>
      ownText(scope.object, each.key) === undefined ? [] : (settingOf(each, scope) ?? []),
    );
    const byDefault = defaultTtlOf(scope);
    if (!own[0]) return byDefault;
    // Its own `never` sets the default aside, as far as the ceiling lets it.
    const ceiling = byDefault?.value && own.every(({ value }) => value === NEVER) && lowestCeiling(scope, 'ttl');
    return ceiling ? { ...own[0], value: ceiling.most, cappedBy: ceiling.by } : undefined;
  },
  whyVoid(scope) {
    const words = [...(resolveUncapped(scope, 'default-ttl').value?.keys() ?? [])];
    const unknown = words.filter((word) => word && !kindMeantBy(word));
    if (unknown.length === 0) return undefined;
    const remedy = "check the spelling, or have it added to the server's --lifetime-kinds";
    return `covers no ${alternatives(unknown.map(quote))}, which is no pod, parent or named kind: ${remedy}`;
  },
};

function isCovered({ object, namespace, flags }: Scope): boolean {
  if (object.ownerReferences.length > 0 || (flags['default-ttl'] ?? ownText(namespace, 'default-ttl')) === undefined)
    return false;
  const isOwned = (ownText(object, 'owner') ?? object.labels?.[FOREIGN_LABELS.deployerFor]) !== undefined;
  return !isOwned && !gitOpsToolOf(object) && !KEPT_BY_OTHERS[object.kind]?.test(object.name);
}

/** The default that would end this object if it had no lifetime of its own. It has no value if it cannot be read. */
export function defaultTtlOf(scope: Scope): Resolved<number> | undefined {
  if (!isCovered(scope)) return undefined;
  const setting = resolveUncapped(scope, 'default-ttl');
  const value = setting.value && (defaultFor(setting.value, scope.object.kind) ?? NEVER);
  return value === NEVER ? undefined : { ...setting, value, text: value ? formatDuration(value) : undefined };
}
