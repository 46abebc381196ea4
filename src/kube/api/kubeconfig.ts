import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { Cluster, User } from '@kubernetes/client-node';
import { messageOf, UserError } from '../../base/errors.js';
import { quote } from '../../base/text.js';
import { KubeConfig, loadYaml } from './client-node.js';
import { CredentialPlugin, type ExecConfig } from './credential-plugin.js';
import { type Impersonation, type ImpersonationFlags, impersonationHeaders } from './impersonation.js';
import { proxyFor } from './proxy-choice.js';

const IN_CLUSTER_CONTEXT = 'inClusterContext';
const PLUGIN_EXTENSION = 'client.authentication.k8s.io/exec';

/** What client-node leaves out of a kubeconfig. */
interface RawConfig {
  readonly users?: { name: string; user?: (Impersonation & { tokenFile?: string }) | null }[] | null;
  readonly clusters?:
    { name: string; cluster?: { extensions?: { name: string; extension: unknown }[] | null } }[] | null;
}

type WholeUser = User & { readonly impersonation?: Impersonation | null };
type WholeCluster = Cluster & { readonly pluginConfig?: unknown };

export interface KubeconfigChoice extends ImpersonationFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface Credentials {
  readonly server: string;
  /** The context's namespace, or the pod's own. */
  readonly namespace: string | undefined;
  /** TLS options, headers and an agent for the API server. May run an exec plug-in. */
  requestOptions(): Promise<RequestOptions>;
}

/** Finds credentials as kubectl does: the flag, then KUBECONFIG, then ~/.kube/config, then the pod's own. */
export function loadCredentials(choice: KubeconfigChoice): Credentials {
  const config = findConfig(choice);
  const name = choice.context ?? config.getCurrentContext();
  const context = config.getContextObject(name);
  if (!context) {
    const problem = name ? `has no context ${JSON.stringify(name)}` : 'has no current context';
    const known = config.getContexts().map((each) => each.name);
    throw new UserError(`the kubeconfig ${problem}; choose one with --context (it has: ${known.join(', ') || 'none'})`);
  }
  config.setCurrentContext(name);
  const cluster: WholeCluster | null = config.getCurrentCluster();
  if (!cluster) throw new UserError(`the kubeconfig has no cluster ${JSON.stringify(context.cluster)}`);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new UserError(`the kubeconfig's server ${quote(cluster.server)} is not of the form https://HOST:PORT`);
  }
  const stored: WholeUser | null = config.getCurrentUser();
  const impersonation = impersonationHeaders(stored?.impersonation ?? {}, choice);
  // As kubectl does, for `kubectl proxy`: plain HTTP is allowed, and carries no credentials.
  const isPlain = cluster.server.startsWith('http:');
  // client-node leaves out the cluster's TLS settings when the context has no user.
  const user: User = stored && !isPlain ? stored : { name: context.user };
  const plugin = pluginOf(user);
  // Some platforms put a proxy in every pod's environment. It is not meant for the pod's own API server.
  const proxyUrl = proxyFor(new URL(cluster.server), cluster.proxyUrl, name === IN_CLUSTER_CONTEXT ? {} : process.env);
  config.clusters = [{ ...cluster, proxyUrl, skipTLSVerify: isPlain || cluster.skipTLSVerify }];

  return {
    server: cluster.server,
    namespace: context.namespace,
    async requestOptions() {
      const issued = await plugin?.credential(describeForPlugin(cluster));
      const { token, clientCertificateData: cert, clientKeyData: key } = issued ?? {};
      const credential = issued && { token, certData: cert && btoa(cert), keyData: key && btoa(key) };
      config.users = [{ ...user, ...credential, exec: undefined, impersonateUser: undefined }];
      const options: RequestOptions = { headers: { ...impersonation } };
      await config.applyToHTTPSOptions(options);
      return options;
    },
  };
}

export function contextNames(choice: KubeconfigChoice): string[] {
  return findConfig(choice)
    .getContexts()
    .map(({ name }) => name);
}

/** kubectl runs no plug-in for a user who has other credentials. */
function pluginOf(user: User): CredentialPlugin | undefined {
  const exec = user.exec as ExecConfig | null | undefined;
  if (!exec || [user.token, user.username, user.certData, user.certFile, user.authProvider].some(Boolean))
    return undefined;
  return new CredentialPlugin(exec);
}

function describeForPlugin(cluster: WholeCluster): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': cluster.caFile ? readFileSync(cluster.caFile, 'base64') : cluster.caData,
    'proxy-url': cluster.proxyUrl,
    config: cluster.pluginConfig ?? null,
  };
}

function findConfig({ kubeconfig }: KubeconfigChoice): KubeConfig {
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const searched = kubeconfig ? [kubeconfig] : listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
  const files = searched.filter((file) => existsSync(file)).map(readConfig);
  const config = new KubeConfig();

  if (files.length > 0) {
    // Look-ups take the first entry of a name, which is kubectl's rule for merging.
    config.loadFromOptions({
      clusters: files.flatMap((file) => file.clusters),
      users: files.flatMap((file) => file.users),
      contexts: files.flatMap((file) => file.contexts),
      currentContext: files.find((file) => file.currentContext)?.currentContext ?? '',
    });
  } else if (!kubeconfig && process.env.KUBERNETES_SERVICE_HOST) {
    config.loadFromCluster();
  } else {
    throw new UserError(`no kubeconfig at ${searched.join(' or ')}; name one with --kubeconfig or KUBECONFIG`);
  }
  return config;
}

function readConfig(file: string): KubeConfig {
  try {
    const text = readFileSync(file, 'utf8');
    const config = new KubeConfig();
    // To kubectl a file of blank lines and comments is an empty kubeconfig; to client-node it is an error.
    if (!/^\s*[^\s#]/m.test(text)) return config;
    const raw = loadYaml<RawConfig>(text);
    // kubectl minds a half-written entry only when it is the one in use.
    config.loadFromString(text, { onInvalidEntry: 'filter' });
    config.makePathsAbsolute(dirname(file));
    config.users = config.users.map((user): WholeUser => {
      const written = raw.users?.find(({ name }) => name === user.name)?.user;
      return { ...asKubectlReads(user, written?.tokenFile, dirname(file)), impersonation: written };
    });
    config.clusters = config.clusters.map((cluster): WholeCluster => {
      const extensions = raw.clusters?.find(({ name }) => name === cluster.name)?.cluster?.extensions;
      return { ...cluster, pluginConfig: extensions?.find(({ name }) => name === PLUGIN_EXTENSION)?.extension };
    });
    return config;
  } catch (error) {
    throw new UserError(`cannot read the kubeconfig ${file}: ${messageOf(error).split('\n')[0] ?? ''}`);
  }
}

/** client-node knows no `tokenFile`, which beats `token`, and looks for a plug-in's relative path in the wrong folder. */
function asKubectlReads(user: User, tokenFile: string | undefined, folder: string): User {
  if (tokenFile) {
    const config = { tokenFile: resolve(folder, tokenFile) };
    return { ...user, token: undefined, authProvider: { name: 'tokenFile', config } };
  }
  const exec = user.exec as { command?: string } | null | undefined;
  return exec?.command?.includes('/') ? { ...user, exec: { ...exec, command: resolve(folder, exec.command) } } : user;
}
