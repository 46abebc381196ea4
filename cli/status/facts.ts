import type { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { connect } from 'node:tls';
import type { V1EndpointSlice, V1Secret } from '@kubernetes/client-node';
import { certificatesIn, isIssuedFor, issuerAmong } from '../../certs/inspect.js';
import { messageOf } from '../../src/base/errors.js';
import type { PolicyFacts } from '../../src/inspect/confinement.js';
import type { CertificateFacts, ServiceFacts } from '../../src/inspect/health.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { SECRET_WITH_DATA } from '../../src/model/kinds.js';
import { CERTIFICATE_SECRET, NAME, POLICY_BINDINGS } from '../../src/model/names.js';
import type { Wire } from '../../src/model/raw.js';
import { CONFIGURATION_KINDS, hostOf, portOf, type Webhook } from '../../webhooks/configurations.js';
import { type Installed, orUnread } from '../shared/installed.js';
import { callError, isWebhookCalled } from '../shared/probe.js';

const ENDPOINT_SLICES = { kind: 'EndpointSlice', group: 'discovery.k8s.io', version: 'v1', plural: 'endpointslices' };
const ADMISSION = { group: 'admissionregistration.k8s.io', version: 'v1' };
const POLICIES = { ...ADMISSION, kind: 'ValidatingAdmissionPolicy', plural: 'validatingadmissionpolicies' };
const BINDINGS = {
  ...ADMISSION,
  kind: 'ValidatingAdmissionPolicyBinding',
  plural: 'validatingadmissionpolicybindings',
};
const HANDSHAKE_MS = 5000;

/** `enforced` is any namespace in enforce mode. */
export async function gatherFacts(client: KubeClient, installed: Installed, enforced?: string): Promise<ServiceFacts> {
  const { namespace, registrations, leader } = installed;
  const called = await orUnread(isWebhookCalled(client));
  const probe =
    typeof called === 'boolean'
      ? { denied: called, callError: !called && enforced ? await callError(client, enforced) : undefined }
      : { unread: `the dry run that would prove it was refused: ${called.unread}` };
  const policy = installed.service === 'absent' ? undefined : await orUnread(policyFacts(client));
  if ('unread' in registrations) return { namespace, registration: registrations, probe, leader, policy };

  const webhooks = CONFIGURATION_KINDS.flatMap((kind) => registrations[kind]?.webhooks ?? []);
  const missing = CONFIGURATION_KINDS.filter((kind) => !registrations[kind]?.webhooks?.length);
  const { service, url: address } = webhooks.at(-1)?.clientConfig ?? {};
  const url = address ? new URL(address) : undefined;
  const target = url?.origin ?? (service && `service/${service.name} in ${service.namespace}`);
  const facts = { namespace, registration: { missing, target }, probe, leader, policy };
  if (!target) return facts;

  const host = hostOf({ namespace: service?.namespace ?? namespace, url });
  // The URL need not be reachable from here, so it is tried only to explain a failure.
  const answer = url && called === false ? await handshake(host, portOf(url)) : undefined;
  const chain = answer?.chain ?? (await storedChain(client, namespace));
  const certificate = certificateFacts(chain, webhooks, host);
  return {
    ...facts,
    endpoints: service && (await orUnread(endpointsOf(client, service))),
    url: answer,
    // If the API server gets through with a certificate that looks wrong, another one is mounted in its place.
    certificate: called === true && !certificate?.trusted ? undefined : certificate,
  };
}

async function policyFacts(client: KubeClient): Promise<PolicyFacts> {
  const [policy, bindings] = await Promise.all([
    client.get<PolicyFacts['policy']>(POLICIES, { name: NAME }),
    Promise.all(POLICY_BINDINGS.map((name) => client.get<PolicyFacts['bindings'][number]>(BINDINGS, { name }))),
  ]);
  return { policy, bindings };
}

async function endpointsOf(
  client: KubeClient,
  { namespace, name }: { namespace: string; name: string },
): Promise<{ ready: number; total: number }> {
  const labelSelector = `kubernetes.io/service-name=${name}`;
  const slices = await client.list<Wire<V1EndpointSlice>>(ENDPOINT_SLICES, { namespace, labelSelector });
  // With two address families, each pod is in two slices. An empty slice has null here.
  const all = slices.flatMap(({ endpoints }) => (endpoints as typeof endpoints | null) ?? []);
  const pods = [...new Map(all.map((each) => [each.targetRef?.name ?? each.addresses[0], each])).values()];
  return { ready: pods.filter(({ conditions }) => conditions?.ready !== false).length, total: pods.length };
}

/** Sends nothing, and takes any certificate: it is fetched to be judged. */
async function handshake(
  host: string,
  port: number,
): Promise<{ problem: string | undefined; chain?: X509Certificate[] }> {
  const socket = connect({ host, port, servername: isIP(host) ? undefined : host, rejectUnauthorized: false });
  socket.setTimeout(HANDSHAKE_MS, () => socket.destroy(new Error(`no answer for ${HANDSHAKE_MS / 1000} s`)));
  try {
    await once(socket, 'secureConnect');
    const chain: X509Certificate[] = [];
    for (let each = socket.getPeerX509Certificate(); each && chain.length < 10; each = each.issuerCertificate)
      chain.push(each);
    return { problem: undefined, chain };
  } catch (error) {
    return { problem: messageOf(error) || ((error as NodeJS.ErrnoException).code ?? 'no answer') };
  } finally {
    socket.destroy();
  }
}

/** Empty where there is nothing to judge: few may read the Secret, and a mounted certificate has none. */
async function storedChain(client: KubeClient, namespace: string): Promise<X509Certificate[]> {
  const secret = await client
    .get<Wire<V1Secret>>(SECRET_WITH_DATA, { namespace, name: CERTIFICATE_SECRET })
    .catch(() => undefined);
  return decode(secret?.data?.['tls.crt']);
}

function certificateFacts(chain: X509Certificate[], webhooks: Webhook[], host: string): CertificateFacts | undefined {
  const [leaf] = chain;
  if (!leaf) return undefined;
  return {
    validFrom: Date.parse(leaf.validFrom),
    validTo: Date.parse(leaf.validTo),
    trusted: webhooks.every(({ clientConfig }) => issuerAmong(decode(clientConfig.caBundle), chain)),
    missingHost: isIssuedFor(leaf, host) ? undefined : host,
  };
}

function decode(base64 = ''): X509Certificate[] {
  try {
    return certificatesIn(Buffer.from(base64, 'base64').toString());
  } catch {
    return [];
  }
}
