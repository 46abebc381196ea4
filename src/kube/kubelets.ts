import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { checkServerIdentity as checkName, type PeerCertificate } from 'node:tls';
import type { V1Node } from '@kubernetes/client-node';
import { MINUTE, SECOND } from '../base/duration.js';
import { messageOf, UserError } from '../base/errors.js';
import { quote } from '../base/text.js';
import { KINDS } from '../model/kinds.js';
import { KUBELET_ACCOUNT, NAME } from '../model/names.js';
import type { Wire } from '../model/raw.js';
import { BodyBuffer } from './api/bodies.js';
import type { KubeClient } from './api/client.js';
import { exchange } from './api/exchange.js';

/** A kubelet's page has about 140 kB, and grows by a few with each pod. */
const MOST_MIB = 8;
/** Well within the time for which the reads before a delete stay good. */
const PATIENCE_MS = 5 * SECOND;
/** The shortest that the API server issues. */
const TOKEN_LIFE_MS = 10 * MINUTE;
const ADDRESS_TYPES = ['InternalIP', 'InternalDNS', 'Hostname', 'ExternalIP', 'ExternalDNS'];

export interface KubeletPages {
  readonly metrics: string;
  readonly resource: string;
}

/** Resolves to `/metrics` and `/metrics/resource` of a node's kubelet. It rejects with the cause, in bounded time and memory. */
export type KubeletMetrics = (node: string) => Promise<KubeletPages>;

export interface KubeletAccess {
  readonly namespace: string;
  /** In place of the cluster's CA. It is read at each call, so that it can be rotated. */
  readonly caFile?: string;
  readonly insecureTls?: boolean;
}

/** For a process outside the cluster. The API server keeps our credentials from the node. */
export function throughNodeProxy(client: KubeClient): KubeletMetrics {
  const server = new URL(client.server);
  // Not through the client: the answer's date and status are the node's, and must not move its clock or throttle it.
  return withPatience(async (node, signal) => {
    const path = `${server.pathname.replace(/\/$/, '')}/api/v1/nodes/${encodeURIComponent(node)}/proxy/metrics`;
    const options = { ...(await client.requestOptions()), path, signal };
    return pages(options, 'get on nodes/proxy, which --url needs');
  });
}

/** A node sees only a short-lived token of an account that may read kubelets' metrics and nothing else. */
export function directly(client: KubeClient, options: KubeletAccess): KubeletMetrics {
  let token = { text: '', issuedAt: 0 };

  async function currentToken(signal: AbortSignal): Promise<string> {
    // By the cluster's clock, which may jump either way out of the token's dates.
    const age = client.clock.now() - token.issuedAt;
    if (age >= 0 && age < TOKEN_LIFE_MS / 2) return token.text;
    const path = `/api/v1/namespaces/${options.namespace}/serviceaccounts/${KUBELET_ACCOUNT}/token`;
    const request = { spec: { expirationSeconds: TOKEN_LIFE_MS / SECOND } };
    const { status } = await client
      .call<{ status: { token: string } }>('POST', path, request, { signal })
      .catch((error: unknown) => {
        const remedy = "the chart's kubelet.readSessions makes that account and grants the right";
        throw new Error(`no token of ${KUBELET_ACCOUNT} was issued (${remedy}): ${messageOf(error)}`);
      });
    token = { text: status.token, issuedAt: client.clock.now() };
    return token.text;
  }

  return withPatience(async (name, signal) => {
    const { status } = (await client.get<Wire<V1Node>>(KINDS.Node, { name }, { signal })) ?? {};
    const addresses = ADDRESS_TYPES.flatMap((type) => status?.addresses?.filter((each) => each.type === type) ?? []);
    const [found] = addresses;
    const port = status?.daemonEndpoints?.kubeletEndpoint?.Port;
    if (!found || !port) throw new Error('its Node gives no address and port');
    const ca = options.caFile ? await readKubeletCa(options.caFile) : (await client.requestOptions()).ca;
    const headers = { authorization: `Bearer ${await currentToken(signal)}` };
    // A kubelet's certificate often has its host name alone.
    const checkServerIdentity = (_: string, certificate: PeerCertificate): Error | undefined => {
      const errors = addresses.map(({ address }) => checkName(address, certificate));
      return errors.every(Boolean) ? errors[0] : undefined;
    };
    const tls = { protocol: 'https:', ca, rejectUnauthorized: !options.insecureTls, checkServerIdentity, agent: false };
    const request = { ...tls, hostname: found.address, port, path: '/metrics', headers, signal };
    return pages(request, `get on nodes/metrics for ${KUBELET_ACCOUNT}`).catch(explainTls);
  });
}

export async function readKubeletCa(file: string): Promise<string> {
  try {
    const pem = new TextDecoder().decode(await readFile(file));
    new X509Certificate(pem);
    return pem;
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).syscall ? messageOf(error) : 'it holds no certificate in PEM';
    throw new UserError(`--kubelet-ca-file: ${quote(file)} cannot be used: ${cause}`);
  }
}

function withPatience(read: (node: string, signal: AbortSignal) => Promise<KubeletPages>): KubeletMetrics {
  return (node) => {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    return read(node, signal).catch((error: unknown) => {
      throw signal.aborted ? new Error(`no whole answer came within ${PATIENCE_MS / SECOND} s`) : error;
    });
  };
}

/** The sessions come last, so that their count is the freshest. */
async function pages(options: RequestOptions & { path: string }, right: string): Promise<KubeletPages> {
  const resource = await page({ ...options, path: `${options.path}/resource` }, right);
  return { resource, metrics: await page(options, right) };
}

async function page(options: RequestOptions, right: string): Promise<string> {
  const nothing = (): void => undefined;
  const headers = { ...(options.headers as object), accept: 'text/plain', 'user-agent': NAME };
  const response = await exchange(
    { ...options, headers, timeout: 2 * PATIENCE_MS },
    { body: undefined, beforeSending: nothing, opened: nothing, answered: nothing, silent: nothing },
  );
  try {
    const code = response.statusCode ?? 0;
    if (code !== 200) throw new Error(`the answer was HTTP ${code}${code === 403 ? `: grant ${right}` : ''}`);
    const body = await new BodyBuffer().readUpTo(response, MOST_MIB * 2 ** 20);
    if (!body) throw new Error(`the answer is larger than ${MOST_MIB} MiB`);
    return body.toString('latin1');
  } finally {
    response.destroy();
  }
}

function explainTls(error: unknown): never {
  const { code = '' } = error as NodeJS.ErrnoException;
  if (!/CERT|UNABLE_TO_VERIFY/.test(code)) throw error;
  const remedy = 'name its CA with --kubelet-ca-file, or set --kubelet-insecure-tls';
  throw new Error(`its certificate is not trusted (${code}): ${remedy}`);
}
