import { once } from 'node:events';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import split from 'split2';
import { LOOPBACK, reservePort } from '#dist/sandbox/ports.js';
import { hasEnded, Workspace } from '#dist/sandbox/workspace.js';
import { LABELS, NAME } from '#dist/src/model/names.js';
import { showProgress } from './programs.js';
import { serviceKubeconfig } from './service-account.js';
import { waitFor } from './wait-for.js';

const MAIN = fileURLToPath(import.meta.resolve('#dist/cli/main.js'));
// On saturated cores a review can take longer than the default, and its request would pass unstamped.
const REVIEW_TIMEOUT = '10s';

/**
 * `tether serve` as a process of its own, outside the cluster, for the length of test `t`. Resolves once ready.
 * It has the chart's rights and no more, under the chart's policy, unless it is given a `kubeconfig`. The test fails if
 * that policy refuses one of its writes, unless it `mayBeRefused`.
 */
export async function startService(t, cluster, options = {}) {
  const reserved = [await reservePort(), await reservePort()];
  const port = options.port ?? reserved[0].port;
  const probePort = reserved[1].port;
  const url = `https://${LOOPBACK}:${port}`;
  // No connection is kept: one whose idle time ends while the service stands still is reset, with its request unread.
  const probe = (path) => fetch(`http://${LOOPBACK}:${probePort}${path}`, { headers: { connection: 'close' } });
  const workspace = new Workspace('tether-service-');
  let child;
  let closed;

  async function spawn({ args = [], env, kubeconfig, main = MAIN }) {
    kubeconfig ??= await serviceKubeconfig(cluster, ownNamespace(args, env));
    service.kubeconfig = kubeconfig;
    const flags = ['--kubeconfig', kubeconfig, '--url', url, '--port', `${port}`, '--probe-port', `${probePort}`];
    // Nothing is inherited: neither tap's NODE_OPTIONS nor the user's TETHER_ variables.
    child = workspace.spawn(process.execPath, [main, 'serve', ...flags, ...args], {
      env: { PATH: process.env.PATH, HOME: workspace.dir, TETHER_REVIEW_TIMEOUT: REVIEW_TIMEOUT, ...env },
      output: 'pipe',
    });
    closed = once(child, 'close').then(([code, signal]) => ({ code, signal }));
    child.stdout.pipe(split(parseLogLine)).on('data', (entry) => service.logs.push(entry));
    child.stderr.setEncoding('utf8').on('data', (chunk) => (service.stderr += chunk));
  }

  async function isReady() {
    if (hasEnded(child)) {
      const { code, signal } = await closed;
      const lastLogs = service.logs.slice(-5).map((entry) => JSON.stringify(entry));
      throw new Error([`the service ended (${code ?? signal})`, service.stderr.trim(), ...lastLogs].join('\n'));
    }
    const response = await probe('/readyz').catch(() => undefined);
    await response?.body?.cancel();
    return response?.status === 200;
  }

  // The API server learns of a registration through a watch, a moment after it is stored.
  function isCalled() {
    const metadata = { generateName: 'probe-', labels: { [LABELS.mode]: 'probe' } };
    return cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata }, { dryRun: 'All' }).then(
      () => false,
      (error) => error.message.includes('is not a mode'),
    );
  }

  function end(signal) {
    child?.kill(signal);
    return closed;
  }

  const service = {
    port,
    probePort,
    url,
    /** Gets a path from its probe port. */
    probe,
    /** The path of the one that it runs with. */
    kubeconfig: undefined,
    /** Every line of stdout, parsed, across restarts. One that is no JSON is `{ unparsed }`. */
    logs: [],
    stderr: '',
    get pid() {
      return child.pid;
    },

    /** The message of each write that the chart's policy has refused. */
    refusals: () =>
      service.logs.flatMap(({ msg, error }) => (msg === 'our own policy has refused a write' ? error : [])),

    // Both give `{ code, signal }`.
    stop: () => end('SIGTERM'),
    kill: () => end('SIGKILL'),

    /** Stops it if it runs, and starts it on the same ports; `changes` replace `args`, `env`, `kubeconfig` or `main`. */
    async restart(changes) {
      if (child) await service.stop();
      await spawn({ ...options, ...changes });
      await waitFor('the service to be ready', isReady, { timeout: changes?.readyTimeout, interval: 50 });
      await waitFor('the API server to call the service', async () => (await isReady()) && isCalled());
    },

    /** `text` is the page; `sum(name, labels)` adds up the samples that have those labels. */
    async metrics() {
      const page = await (await probe('/metrics')).text();
      return { text: page, sum: (name, labels) => sumSamples(page, name, labels) };
    },

    /** Posts a review (or any string) as the API server would. Gives `{ status, body }`, parsed if it is JSON. */
    async review(path, review) {
      const { webhooks } = await cluster.get('ValidatingWebhookConfiguration', NAME);
      const ca = Buffer.from(webhooks[0].clientConfig.caBundle, 'base64');
      const headers = { 'content-type': 'application/json' };
      const post = request(new URL(path, url), { method: 'POST', ca, headers, agent: false });
      const [response] = await once(post.end(typeof review === 'string' ? review : JSON.stringify(review)), 'response');
      // A body that is refused unread may fail to send after the answer has come.
      post.on('error', () => undefined);
      const body = await text(response);
      const isJson = response.headers['content-type']?.includes('json');
      return { status: response.statusCode, body: isJson ? JSON.parse(body) : body };
    },
  };

  t.teardown(async () => {
    await service.kill();
    const failedRules = service.logs.filter(({ msg }) => msg === 'a rule failed');
    if (t.passing?.() === false) for (const entry of failedRules.slice(-20)) showProgress(JSON.stringify(entry));
    // Any test that changes a mode can race with a write. Where one of those is wrongly refused, its effect is missed.
    const isFault = (message) => process.env.TETHER_TEST_STRICT || !message.includes('a managed namespace');
    for (const message of options.mayBeRefused ? [] : service.refusals().filter(isFault)) {
      showProgress(`the policy refused a write: ${message}`);
      // To throw here would skip the other teardowns, and leave the cluster running.
      process.exitCode = 1;
    }
    await workspace.close();
    for (const reservation of reserved) reservation.release();
  });
  await service.restart();
  return service;
}

function ownNamespace(args, env) {
  const { values } = parseArgs({ args, options: { namespace: { type: 'string', short: 'n' } }, strict: false });
  return values.namespace ?? (env?.TETHER_NAMESPACE || NAME);
}

function parseLogLine(line) {
  try {
    return JSON.parse(line);
  } catch {
    return { unparsed: line };
  }
}

export function sumSamples(page, name, labels = {}) {
  const wanted = Object.entries(labels).map(([key, value]) => `${key}=${JSON.stringify(String(value))}`);
  let sum = 0;
  for (const [, sampled, labelText = '', value] of page.matchAll(/^([\w:]+)(?:\{(.*)\})? (\S+)$/gm)) {
    if (sampled === name && wanted.every((pair) => `,${labelText},`.includes(`,${pair},`))) sum += Number(value);
  }
  return sum;
}
