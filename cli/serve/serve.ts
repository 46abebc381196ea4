import { X509Certificate } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import type { Server } from 'node:https';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { CertificateSecret } from '../../certs/certificate-secret.js';
import type { Certificate } from '../../certs/issue.js';
import { serveMountedCertificate } from '../../certs/mounted-certificate.js';
import { startControllers } from '../../src/controllers.js';
import { History } from '../../src/features/history/controller.js';
import { alertsUrl } from '../../src/features/notify/alerts.js';
import { senderTo } from '../../src/features/notify/controller/sender.js';
import { ClaimStore } from '../../src/features/one-at-a-time/controller/claim-store.js';
import { describeIgnoreFlag } from '../../src/inspect/health.js';
import { KubeClient } from '../../src/kube/api/client.js';
import { persist, type Runtime } from '../../src/kube/api/runtime.js';
import { ClusterCache } from '../../src/kube/cache/cluster-cache.js';
import { directly, readKubeletCa, throughNodeProxy } from '../../src/kube/kubelets.js';
import { LeaderElection } from '../../src/kube/leader-election.js';
import { LiveReads } from '../../src/kube/live-reads.js';
import { NamedKinds } from '../../src/kube/named-kinds.js';
import { ownAccount } from '../../src/kube/own-account.js';
import { signingKey } from '../../src/kube/signing-key.js';
import type { Bulletin } from '../../src/model/bulletin.js';
import { KINDS } from '../../src/model/kinds.js';
import { SessionRecorder } from '../../src/session-recorder.js';
import { createLogger } from '../../src/telemetry/logger.js';
import { metrics } from '../../src/telemetry/metrics.js';
import { hostOf } from '../../webhooks/configurations.js';
import { Registration } from '../../webhooks/registration.js';
import { patienceWithin } from '../../webhooks/rules/rule.js';
import { createWebhookServer } from '../../webhooks/server.js';
import { reach } from '../shared/connect.js';
import { refuseTakeOver } from '../shared/installed.js';
import { installationOf, kindEntriesOf, type ServeOptions } from '../shared/serve-options.js';
import { drain } from './drain.js';
import { listen, reviewAddressOf } from './listen.js';
import { createProbeServer } from './probes.js';

const NOT_IN_A_POD = 'not in a pod and without --url: reviews will go to the Service, not to this process';
/** A small cluster's pods are listed by then. In a large one, reviews are answered meanwhile. */
const WAIT_FOR_PODS_MS = 1000;

interface Own {
  key: string;
  account?: string;
}

export async function serve(options: ServeOptions): Promise<never> {
  // Left alone, V8 lets the heap reach up to four times what is live, and a long list fills that with garbage.
  setFlagsFromString('--heap-growing-percent=15');
  const log = createLogger(options.logLevel);
  const client = new KubeClient(options);
  // The process exits rather than stop these one by one, so this signal never aborts.
  const runtime = { client, log, signal: new AbortController().signal };
  setMaxListeners(0, runtime.signal);
  client.refusals.listener = ({ message }, namespace) =>
    log.warn({ namespace, error: message }, 'our own policy has refused a write');
  const stopRequested = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const state = { synced: false, registered: false, draining: false };

  const cache = new ClusterCache(runtime, installationOf(options));
  const registration = new Registration(runtime, options);
  const kinds = new NamedKinds(runtime, cache, kindEntriesOf(options), () => registration.refresh());
  /** Learnt at the start. */
  const own: Own = { key: '' };
  const history = new History(runtime, options.namespace);
  const election = electionFor(runtime, options, cache, kinds, registration, history, own);
  const sessions = new SessionRecorder(runtime, cache, () => own.key);
  const webhooks = webhooksFor(
    runtime,
    cache,
    options,
    election,
    sessions,
    () => state.synced,
    () => own.key,
  );
  const probes = createProbeServer(() => state.registered && !state.draining);

  async function run(): Promise<void> {
    if (options.kubeletCaFile) await readKubeletCa(options.kubeletCaFile);
    const address = reviewAddressOf(options);
    await listen(webhooks, '--port', address);
    await listen(probes, '--probe-port', { ...address, port: options.probePort });
    await reach(client);
    if (!options.url && !process.env.KUBERNETES_SERVICE_HOST) log.warn(NOT_IN_A_POD);
    const ignoring = describeIgnoreFlag(cache.installation.flags);
    if (ignoring) log.warn(ignoring);
    if (options.url) {
      await refuseTakeOver(client, options.namespace);
      await persist(log, () => client.ensure(KINDS.Namespace, { name: options.namespace }));
    }
    await persist(log, () => kinds.resolve());
    await persist(log, () => provideCertificate(runtime, options, webhooks.server, registration));
    own.key = await persist(log, () => signingKey(client, options.namespace));
    own.account = await persist(log, () => ownAccount(client));
    await cache.start();
    await kinds.start();
    const pods = cache.startPods();
    await Promise.race([pods, sleep(WAIT_FOR_PODS_MS)]);
    state.synced = true;
    await persist(log, () => registration.register());
    state.registered = true;
    log.info({ server: client.server, port: address.port, probePort: options.probePort }, 'ready');
    // A leader would take the pods that it has yet to list for gone.
    await pods;
    if (state.draining) return;
    election.start();
    log.info('standing for election');
    await stopRequested;
  }

  await Promise.race([run(), stopRequested]);
  state.draining = true;
  log.info('draining');
  await drain(webhooks, election, history, options.shutdownDelay);
  log.info('stopped');
  process.exit(0);
}

function webhooksFor(
  runtime: Runtime,
  cache: ClusterCache,
  { reviewTimeout }: ServeOptions,
  election: LeaderElection,
  sessions: SessionRecorder,
  isSynced: () => boolean,
  key: () => string,
): ReturnType<typeof createWebhookServer> {
  const { client, log } = runtime;
  const patience = patienceWithin(reviewTimeout);
  return createWebhookServer({
    client,
    patience,
    log,
    cache,
    live: new LiveReads(client, patience),
    claims: new ClaimStore(client, cache.installation.namespace, patience),
    isSynced,
    key,
    isLeaderless: () => election.isLeaderless,
    bulletin: () => election.bulletin,
    connected: (namespace, name) => sessions.connected(namespace, name),
  });
}

function electionFor(
  runtime: Runtime,
  options: ServeOptions,
  cache: ClusterCache,
  kinds: NamedKinds,
  registration: Registration,
  history: History,
  own: Own,
): LeaderElection {
  const { host, port } = reviewAddressOf(options);
  const { settle: settleMs, nodeQuarantine: nodeQuarantineMs, maxActionsPerMinute, clusterBrake } = options;
  const tuning = { settleMs, nodeQuarantineMs, maxActionsPerMinute, clusterBrake };
  const { namespace, kubeletCaFile: caFile, kubeletInsecureTls: insecureTls, notifyUrl, alertmanagerUrl } = options;
  const kubelets = options.url
    ? throughNodeProxy(runtime.client)
    : directly(runtime.client, { namespace, caFile, insecureTls });
  const audience = {
    history,
    notify: notifyUrl && senderTo(notifyUrl),
    alertmanager: alertmanagerUrl && senderTo(alertsUrl(alertmanagerUrl)),
  };
  let leaderSays = (): Bulletin => ({});
  return new LeaderElection(runtime, {
    ...cache.installation,
    // No other live process can have it, since we hold the port.
    identity: `${hostname()}_${host ? `${host}_` : ''}${port}`,
    bulletin: () => ({
      ...tuning,
      profiles: options.profiles,
      account: own.account,
      ...runtime.client.refusals.report(),
      ...kinds.report(),
      ...leaderSays(),
    }),
    follow: (lease) => kinds.follow(lease),
    lead(term) {
      kinds.lead(runtime.client.clock.now() + settleMs);
      registration.keepRepaired(term);
      leaderSays = startControllers(runtime, term, cache, tuning, kubelets, kinds, own.key, audience);
    },
  });
}

/** Resolves once the server has a certificate, and keeps it and the registration supplied from then on. */
async function provideCertificate(
  runtime: Runtime,
  options: ServeOptions,
  server: Server,
  registration: Registration,
): Promise<void> {
  function present({ ca, cert, key }: Certificate): void {
    server.setSecureContext({ cert, key });
    registration.trust(ca);
    metrics.certificateExpiry.set(Date.parse(new X509Certificate(cert).validTo) / 1000);
  }

  const host = hostOf(options);
  if (options.certDir) {
    serveMountedCertificate(runtime, options.certDir, host, present);
    return;
  }
  await new CertificateSecret(runtime, {
    namespace: options.namespace,
    host,
    validityMs: options.certValidity,
    serve: present,
    isTrusted: (ca) => registration.isTrusted(ca),
  }).start();
}
