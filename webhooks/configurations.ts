import { isDeepStrictEqual } from 'node:util';
import type { V1LabelSelector, V1MutatingWebhook, V1RuleWithOperations } from '@kubernetes/client-node';
import { REVIEW_TIMEOUT_MS } from '../src/model/admission.js';
import {
  isCustomParent,
  isOtherKind,
  kindsWith,
  namedKinds,
  OTHER_KINDS,
  type Kind,
  KINDS,
  PARENT_KINDS,
} from '../src/model/kinds.js';
import { isOurKey, LABELS, NAME } from '../src/model/names.js';
import type { Profile } from '../src/model/profiles.js';
import type { Wire } from '../src/model/raw.js';
import { neverManaged } from '../src/model/scope.js';
import { CONDITIONS, mutateNamespaces, validateCreates } from './match-conditions.js';
import { beginsTeardown, borrowsTheDeleteRight } from './outage-conditions.js';

export const CONFIGURATION_KINDS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'] as const;
export type ConfigurationKind = (typeof CONFIGURATION_KINDS)[number];

export type Webhook = Wire<V1MutatingWebhook>;
type Selector = Wire<V1LabelSelector>;
type Term = NonNullable<Selector['matchExpressions']>[number];

const NAMESPACE_NAME = 'kubernetes.io/metadata.name';

/** When a call fails, the webhook's name is all that its user reads of us. */
const DELETES = `${NAME}-is-down.delete-later-or-run-tether-free`;
const DELETE_RIGHT = 'this-edit-takes-the-right-to-delete';

/** How the API server reaches us: at a URL, or else through the Service in our namespace. */
export interface Endpoint {
  readonly namespace: string;
  readonly url?: URL;
  /** In milliseconds that make whole seconds. */
  readonly reviewTimeout?: number;
  readonly profiles?: readonly Profile[];
}

export function hostOf({ namespace, url }: Endpoint): string {
  return url?.hostname.replace(/^\[|\]$/g, '') ?? `${NAME}.${namespace}.svc`;
}

/** A URL does not show its scheme's own port, even where that was typed. */
export function portOf(url: URL): number {
  return Number(url.port) || 443;
}

/** The service's own namespace, if this is the selector term with which a service leaves that out. */
export function ownNamespaceIn({ key, operator, values = [] }: Term): string | undefined {
  const own = values.find((name) => !neverManaged('kube-system').includes(name));
  const isOurs = key === NAMESPACE_NAME && operator === 'NotIn' && own && isDeepStrictEqual(values, neverManaged(own));
  return isOurs ? own : undefined;
}

/** Our webhooks, with every default spelled out so that they compare equal to what the API server stores. */
export function webhooksOf(kind: ConfigurationKind, endpoint: Endpoint, caBundle: string): Webhook[] {
  const { namespace, url, reviewTimeout = REVIEW_TIMEOUT_MS, profiles = [] } = endpoint;
  const manageable: Term = { key: NAMESPACE_NAME, operator: 'NotIn', values: neverManaged(namespace) };
  const inModes = (...values: string[]): Selector => ({
    matchExpressions: [{ key: LABELS.mode, operator: 'In', values }, manageable],
  });
  const failsClosed = { namespaceSelector: inModes('enforce'), failurePolicy: 'Fail' };
  const webhook = (name: string, path: string, rules: Wire<V1RuleWithOperations>[], expression?: string): Webhook => ({
    name: `${name}.${NAME}.io`,
    clientConfig: {
      caBundle: Buffer.from(caBundle).toString('base64'),
      ...(url ? { url: new URL(path, url).href } : { service: { namespace, name: NAME, path, port: 443 } }),
    },
    rules,
    ...(expression ? { matchConditions: [{ name: 'needed', expression }] } : {}),
    namespaceSelector: inModes('enforce', 'audit'),
    objectSelector: {},
    matchPolicy: 'Equivalent',
    failurePolicy: 'Ignore',
    timeoutSeconds: reviewTimeout / 1000,
    admissionReviewVersions: ['v1'],
    ...(path === '/mutate' ? { sideEffects: 'None', reinvocationPolicy: 'IfNeeded' } : { sideEffects: 'NoneOnDryRun' }),
  });

  const writes = ['CREATE', 'UPDATE'];
  const anyKind = (operations: string[]): Wire<V1RuleWithOperations>[] => [
    { apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations, scope: 'Namespaced' },
  ];
  const customParents = kindsWith('parent');
  const named = namedKinds().filter((each) => !isCustomParent(each) && !isOtherKind(each));
  if (kind === 'MutatingWebhookConfiguration') {
    return [
      // No condition: to evaluate one the API server converts the whole pod, and it would spare few calls.
      webhook('pods', '/mutate', rulesOn(['Pod'], ['CREATE'])),
      webhook('pod-updates', '/mutate', rulesOn(['Pod'], ['UPDATE']), CONDITIONS.mutatePodUpdates),
      webhook('parents', '/mutate', rulesOn(PARENT_KINDS, writes), CONDITIONS.mutateParents),
      webhook('accessories', '/mutate', rulesOn(OTHER_KINDS, writes), CONDITIONS.mutateOtherKinds),
      webhook('named-kinds', '/mutate', rulesOn(named, writes), CONDITIONS.mutateNamedKinds),
      webhook('custom-parents', '/mutate', rulesOn(customParents, writes), CONDITIONS.mutateCustomParents),
      {
        ...webhook('namespaces', '/mutate', rulesOn(['Namespace'], writes), mutateNamespaces(profiles)),
        // Or a name could be forged first, and the label set afterwards.
        namespaceSelector: { matchExpressions: [manageable] },
      },
    ].filter(({ rules }) => rules?.length);
  }
  const parents = [...PARENT_KINDS, ...customParents];
  const connections = ['attach', 'exec', 'portforward'].flatMap((verb) => rulesOn(['Pod'], ['CONNECT'], `/${verb}`));
  return [
    webhook('creates', '/validate', anyKind(['CREATE']), validateCreates(customParents)),
    webhook('pod-updates', '/validate', rulesOn(['Pod'], ['UPDATE']), CONDITIONS.validatePodUpdates),
    webhook('parents', '/validate', rulesOn(PARENT_KINDS, writes), CONDITIONS.validateParents),
    webhook(
      'rollouts',
      '/validate',
      rulesOn(['ReplicationController'], ['UPDATE'], '/status'),
      CONDITIONS.validateRolloutStatus,
    ),
    webhook('accessories', '/validate', rulesOn(OTHER_KINDS, writes), CONDITIONS.validateKeys),
    webhook('any-kind', '/validate', anyKind(['UPDATE']), CONDITIONS.validateAnyKind),
    webhook('connections', '/connect', connections),
    {
      ...webhook('namespaces', '/validate', rulesOn(['Namespace'], writes), CONDITIONS.validateKeys),
      namespaceSelector: {},
    },
    {
      ...webhook('exclusive', '/exclusive', rulesOn(['Pod'], ['CREATE']), CONDITIONS.validateExclusive),
      ...failsClosed,
      objectSelector: { matchExpressions: [{ key: LABELS.exclusive, operator: 'Exists' }] },
    },
    { ...webhook(DELETES, '/validate', rulesOn(parents, ['DELETE']), beginsTeardown(namespace)), ...failsClosed },
    { ...webhook(DELETE_RIGHT, '/delete-right', anyKind(['UPDATE']), borrowsTheDeleteRight()), ...failsClosed },
    {
      ...webhook(
        `${DELETE_RIGHT}-the-namespace`,
        '/delete-right',
        rulesOn(['Namespace'], ['UPDATE']),
        borrowsTheDeleteRight(profiles),
      ),
      ...failsClosed,
      // Whoever may edit a Namespace may also opt it in afterwards.
      namespaceSelector: { matchExpressions: [manageable] },
    },
  ];
}

function rulesOn(kinds: readonly Kind[], operations: string[], subresource = ''): Wire<V1RuleWithOperations>[] {
  return kinds.map((kind) => ({
    apiGroups: [KINDS[kind].group],
    apiVersions: [KINDS[kind].version],
    resources: [KINDS[kind].plural + subresource],
    operations,
    scope: kind === 'Namespace' ? 'Cluster' : 'Namespaced',
  }));
}

/** Adds the selector terms that others put on the stored webhooks. AKS does, and would put them back for ever. */
export function withOthersTerms(ours: readonly Webhook[], stored: readonly Webhook[]): Webhook[] {
  return ours.map((webhook) => {
    const { namespaceSelector, objectSelector } = stored.find(({ name }) => name === webhook.name) ?? {};
    return {
      ...webhook,
      namespaceSelector: merged(webhook.namespaceSelector, namespaceSelector),
      objectSelector: merged(webhook.objectSelector, objectSelector),
    };
  });
}

function merged(ours: Selector = {}, stored: Selector = {}): Selector {
  const ownTerms = ours.matchExpressions ?? [];
  const storedTerms = stored.matchExpressions ?? [];
  const isOthers = (term: Term): boolean => !isOurKey(term.key) && !ownNamespaceIn(term);
  const kept = storedTerms.filter((term) => isOthers(term) || ownTerms.some((own) => isDeepStrictEqual(own, term)));
  const matchExpressions = [...ownTerms.filter((own) => !kept.some((term) => isDeepStrictEqual(own, term))), ...kept];
  return { ...stored, ...(matchExpressions.length + storedTerms.length > 0 ? { matchExpressions } : {}) };
}
