// Whether the chart's ValidatingAdmissionPolicy confines the service, and what it has refused.
import type { V1ValidatingAdmissionPolicy, V1ValidatingAdmissionPolicyBinding } from '@kubernetes/client-node';
import { count } from '../base/text.js';
import { formatTime } from '../base/time.js';
import type { Bulletin } from '../model/bulletin.js';
import { NAME, POLICY_BINDINGS } from '../model/names.js';
import type { Wire } from '../model/raw.js';

export interface PolicyFacts {
  readonly policy: Wire<V1ValidatingAdmissionPolicy> | undefined;
  /** In the order of `POLICY_BINDINGS`. */
  readonly bindings: readonly (Wire<V1ValidatingAdmissionPolicyBinding> | undefined)[];
}

/** Why it does not confine this account, as a clause. */
export function whyUnconfined({ policy, bindings }: PolicyFacts, account: string): string | undefined {
  if (!policy) return `there is no ValidatingAdmissionPolicy ${NAME}, which the chart's policy.enabled makes`;
  for (const [at, name] of POLICY_BINDINGS.entries()) {
    const { policyName, validationActions } = bindings[at]?.spec ?? {};
    if (policyName !== NAME) return `it has no ValidatingAdmissionPolicyBinding ${name}`;
    if (!validationActions?.includes('Deny')) return `its binding ${name} does not have the action Deny`;
  }
  const isAbout = policy.spec?.matchConditions?.every(({ expression }) => expression.includes(`'${account}'`));
  return isAbout ? undefined : `it is about another account than ${account}, which the service runs as`;
}

export function describeRefused({ objects, at, namespace, why }: NonNullable<Bulletin['refused']>): string {
  const last = `${formatTime(at)}${namespace ? ` in ${namespace}` : ''}`;
  return `it has lately refused our writes to ${count(objects, 'object')}, last at ${last}: ${why}. Unless that namespace had just changed its mode, see docs/security.md`;
}
