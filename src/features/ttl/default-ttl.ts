import { formatDuration, NEVER } from '../../base/duration.js';
import { nameOf } from '../../base/text.js';
import { type Lifetime, settingOf } from '../../lifetimes/lifetime.js';
import { ownLifetimeOf, whyLeftToTool } from '../../lifetimes/passed-over.js';
import { defaultFor, describeUncovered } from '../../model/default-ttl.js';
import type { Kind } from '../../model/kinds.js';
import { FOREIGN_LABELS } from '../../model/names.js';
import { canBeNeeded } from '../../model/needs.js';
import { controllerOf, type KubeObject } from '../../model/objects.js';
import { lowestCeiling, ownText, type Resolved, resolveUncapped, type Scope } from '../../model/scope.js';
import { IDLE_TTL } from './idle-ttl.js';
import { mayExpire } from './own-lifetime.js';
import { TTL } from './ttl.js';

/** What the cluster, Helm and we keep for themselves. */
const KEPT_BY_OTHERS: Partial<Record<Kind, RegExp>> = {
  ConfigMap:
    /^(kube-root-ca\.crt|openshift-service-ca\.crt|istio-ca-root-cert|kube-tether-history)$|^sh\.helm\.release\./,
  Secret: /^sh\.helm\.release\.|^(default|builder|deployer)-(dockercfg|token)-/,
  ServiceAccount: /^(default|builder|deployer)$/,
};

export const DEFAULT_TTL: Lifetime = {
  key: 'default-ttl',
  reason: 'TtlExpired',
  endsInSleep: true,
  cappedBy: ['ttl'],
  clock(scope, { index }) {
    const { object } = scope;
    if (!isCovered(scope) || !mayExpire(scope, index)) return undefined;
    const user = canBeNeeded(object.kind) && index.userOf(object);
    if (user) return { is: 'spared', from: object.createdAt ?? 0, why: `${nameOf(user)} refers to it` };
    return {
      is: 'running',
      from: object.createdAt ?? 0,
      readsWorkloads: canBeNeeded(object.kind),
      because: (ttl, { key }) =>
        key === 'default-ttl'
          ? `it has no lifetime of its own, and the default-ttl of ${ttl} is over`
          : `it has reached the ceiling of ${ttl} on its ttl`,
    };
  },
  setting(scope, facts) {
    const own = [TTL, IDLE_TTL].flatMap((each) =>
      ownText(scope.object, each.key) === undefined ? [] : (settingOf(each, scope, facts) ?? []),
    );
    const byDefault = defaultTtlOf(scope);
    if (!own[0]) return byDefault;
    // Its own `never` sets the default aside, as far as the ceiling lets it.
    const ceiling = byDefault?.value && own.every(({ value }) => value === NEVER) && lowestCeiling(scope, 'ttl');
    return ceiling ? { ...own[0], value: ceiling.most, cappedBy: ceiling.by } : undefined;
  },
  whyPassedOver(scope) {
    const { object } = scope;
    const { value } = resolveUncapped(scope, 'default-ttl');
    const isMeant = value && (defaultFor(value, object.kind) ?? NEVER) < NEVER && !ownLifetimeOf(object);
    if (!isMeant || controllerOf(object)) return undefined;
    if (hasOwner(object)) return 'it has an owner';
    return (
      whyLeftToTool(object) ??
      (isKeptByOthers(object) ? 'the cluster, Helm or kube-tether keeps it for itself' : undefined)
    );
  },
  whyVoid: (scope) => describeUncovered(resolveUncapped(scope, 'default-ttl').value),
};

function isCovered({ object, namespace, flags }: Scope): boolean {
  if ((flags['default-ttl'] ?? ownText(namespace, 'default-ttl')) === undefined) return false;
  return !hasOwner(object) && !whyLeftToTool(object) && !isKeptByOthers(object);
}

function hasOwner(object: KubeObject): boolean {
  const awaited = ownText(object, 'owner') ?? object.labels?.[FOREIGN_LABELS.deployerFor];
  return object.ownerReferences.length > 0 || awaited !== undefined;
}

function isKeptByOthers({ kind, name }: KubeObject): boolean {
  return KEPT_BY_OTHERS[kind]?.test(name) ?? false;
}

/** The default that would end this object if it had no lifetime of its own. It has no value if it cannot be read. */
export function defaultTtlOf(scope: Scope): Resolved<number> | undefined {
  if (!isCovered(scope)) return undefined;
  const setting = resolveUncapped(scope, 'default-ttl');
  const value = setting.value && (defaultFor(setting.value, scope.object.kind) ?? NEVER);
  return value === NEVER ? undefined : { ...setting, value, text: value ? formatDuration(value) : undefined };
}
