import { once as emitted } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import t from 'tap';
import { selfSignedCertificate } from '#dist/sandbox/credentials.js';
import { LOOPBACK } from '#dist/sandbox/ports.js';
import { KubeClient } from '#dist/src/kube/api/client.js';
import { directly } from '#dist/src/kube/kubelets.js';
import { KUBELET_ACCOUNT, LABELS, NAME } from '#dist/src/model/names.js';
import { must } from '../support/command-line.js';
import * as build from '../support/index.js';
import {
  annotate,
  eventOn,
  eventually,
  gone,
  inPhase,
  isLive,
  laterDeadline,
  markOf,
  once,
  ours,
} from '../support/outcomes.js';
import { clientProgram } from '../support/clients.js';
import { run } from '../support/programs.js';
import { grant } from '../support/rights.js';
import { kubectlOf, startClient } from '../support/terminal.js';
import { tether, tetherJson } from '../support/tether.js';

t.setTimeout(600_000);
const { IMAGE, pod } = build;
const OLD_KUBECTL = await clientProgram('kubectl-1.17');
const cluster = await build.startCluster(t, { sessions: true, deploymentConfigs: true, node: false });
const service = await build.startService(t, cluster);

/** A namespace, and a node of the same name for its pods alone. */
async function stage({ ttl = '1s', mode = 'enforce', settings } = {}) {
  const ns = await cluster.namespace({ mode, annotations: ours(settings ?? { 'detached-ttl': ttl }) });
  const node = await cluster.addNode(ns.name);
  const { kubelet } = node;
  const podSpec = { nodeName: ns.name, terminationGracePeriodSeconds: 1 };
  async function shell(name, { stdin = true, ...options } = {}) {
    const containers = [{ name, image: IMAGE, stdin }];
    await ns.create(pod(name, { labels: ours({ scratch: 'run' }), podSpec: { ...podSpec, containers }, ...options }));
    return inPhase(ns, name, 'Running');
  }
  async function connect(t, args, program = kubectlOf(cluster)) {
    const before = kubelet.sessions;
    const client = startClient(t, ns, program, args);
    await eventually('the session to open', () => kubelet.sessions > before);
    return client;
  }
  return { ns, node, kubelet, podSpec, shell, connect };
}

const marked = (ns, kind, name) => once(ns, kind, name, (each) => markOf(each, 'detached-since'));
const explain = async (ns, name) => (await tether(['explain', name, '-n', ns.name], cluster.env)).stdout;

/** Waits until the leader has published what keeps the pods of this node. */
const published = (node) =>
  once(cluster.in(NAME), 'Lease', NAME, (lease) => JSON.parse(markOf(lease, 'bulletin')).kubelets?.[node]);

async function statusOf(node) {
  await published(node);
  const { report } = await tetherJson(['status'], cluster.env);
  return report.checks.find(({ detail }) => detail.includes(`node/${node}`));
}

await t.test("under --url, status names the right that the chart's lack", async (t) => {
  const { ns, shell } = await stage();
  await shell('shell');
  t.match(await statusOf(ns.name), { result: 'warning', detail: /HTTP 403: grant get on nodes\/proxy/ });
  await grant(cluster, `system:serviceaccount:${NAME}:${NAME}`, [{ resources: ['nodes/proxy'], verbs: ['get'] }]);
});

await t.test('side by side', async (t) => {
  t.jobs = 20;

  t.test('a session keeps every scratch pod of its node, and none of another', async (t) => {
    const [{ ns, shell, connect }, other] = await Promise.all([stage({ ttl: 'never' }), stage()]);
    await Promise.all([shell('used'), shell('abandoned')]);
    const client = await connect(t, ['attach', '-i', 'used']);
    await annotate(cluster, 'Namespace', ns.name, { 'detached-ttl': '1s' });
    t.match(await statusOf(ns.name), { result: 'ok', detail: /has 1 session open/ });
    t.match(
      await explain(ns, 'pod/abandoned'),
      /will be deleted 1s after its last client leaves and it is idle\. .* has 1 session open/,
    );
    await other.shell('abandoned');
    await gone(other.ns, 'Pod', 'abandoned');
    for (const name of ['used', 'abandoned']) t.ok(await isLive(ns, 'Pod', name), name);

    const leftAt = Date.now();
    await client.end('SIGKILL');
    await Promise.all([gone(ns, 'Pod', 'used'), gone(ns, 'Pod', 'abandoned')]);
    t.ok(Date.parse((await eventOn(ns, 'used', 'DetachedExpired')).firstTimestamp) > leftAt, 'not before it left');
  });

  t.test('a kubelet whose answer proves nothing keeps its pods, until it mends', async (t) => {
    const ZERO = 'kubelet_http_inflight_requests{path="attach"} 0\n';
    const END = 'process_start_time_seconds 1\nresource_scrape_error 0\n';
    const answers = [
      [/larger than 8 MiB/, (response) => response.end(ZERO + '#\n'.repeat(5 * 2 ** 20))],
      [/no whole answer came within 5 s/, (response) => response.write(ZERO)],
      [/malformed/, (response) => response.end(ZERO.replace('0', 'NaN') + END)],
      [/has no kubelet_http_inflight_requests/, (response) => response.end(END)],
      // Nor does the node's clock become ours.
      [/HTTP 500/, (response) => response.writeHead(500, { date: new Date(2e12 * 2).toUTCString() }).end(ZERO)],
    ];
    const keeps = async ([detail, answer]) => {
      const { ns, kubelet, shell } = await stage();
      kubelet.answer = (_, response) => answer(response);
      await shell('shell');
      await published(ns.name);
      await laterDeadline(ns, 3);
      t.ok(await isLive(ns, 'Pod', 'shell'), detail.source);
      return { ns, kubelet, detail };
    };
    const kept = await Promise.all(answers.map(keeps));
    const { stdout, code } = await tether(['status'], cluster.env);
    t.match({ stdout, code }, { stdout: 'is working, but see the warning', code: 0 });
    for (const { ns, detail } of kept) t.match(stdout, RegExp(`${ns.name} cannot be read: .*${detail.source}`));
    t.match(await explain(kept[2].ns, 'pod/shell'), /That time has not begun: the kubelet of .* malformed/);
    t.notMatch(JSON.stringify(service.logs), 'clock jumped');

    for (const { kubelet } of kept) delete kubelet.answer;
    await Promise.all(kept.map(({ ns }) => gone(ns, 'Pod', 'shell')));
  });

  t.test('the last reading, just before the delete, calls it off', async (t) => {
    const { ns, podSpec, shell, connect } = await stage({ ttl: '1h' });
    await Promise.all([shell('shell'), ns.create(pod('other', { podSpec }))]);
    await Promise.all([marked(ns, 'Pod', 'shell'), inPhase(ns, 'other', 'Running')]);
    t.match(
      await explain(ns, 'pod/shell'),
      /\(in (59m.*|1h)\): Unless it shows a sign of life .* will be deleted because/,
    );
    await connect(t, ['exec', 'other', '--', 'sh']);
    await annotate(ns, 'Pod', 'shell', { 'detached-ttl': '1s' });
    await once(ns, 'Pod', 'shell', (each) => !markOf(each, 'detached-since'));
    t.ok(await isLive(ns, 'Pod', 'shell'));
  });

  t.test('a use begins the time again, and a forged mark ends nothing', async (t) => {
    const { ns, shell, connect } = await stage({ ttl: '2m' });
    await shell('shell');
    const first = markOf(await marked(ns, 'Pod', 'shell'), 'detached-since');
    await (await connect(t, ['attach', '-i', 'shell'])).end('SIGKILL');
    const isAfterUse = (each) => markOf(each, 'detached-since') > markOf(each, 'last-used');
    t.ok(markOf(await once(ns, 'Pod', 'shell', isAfterUse), 'detached-since') > first);

    await shell('forged');
    await annotate(ns, 'Pod', 'forged', { 'detached-since': '2020-01-01T00:00:00Z' });
    await once(ns, 'Pod', 'forged', (each) => markOf(each, 'detached-since') >= first);
    t.ok(await isLive(ns, 'Pod', 'forged'));
  });

  t.test('a pod without stdin stays until it has been used', async (t) => {
    const { ns, shell, connect } = await stage();
    await shell('worker', { stdin: false });
    await laterDeadline(ns, 4);
    t.ok(await isLive(ns, 'Pod', 'worker'));
    await (await connect(t, ['exec', '-i', 'worker', '--', 'sh'])).end('SIGKILL');
    await gone(ns, 'Pod', 'worker');
  });

  t.test('plan shows it, and a pause and the brake hold it', async (t) => {
    const { ns, shell } = await stage({ ttl: 'never' });
    const run = async (...args) => (await tether([...args, '-n', ns.name], cluster.env)).stdout;
    await shell('shell');
    t.match(await run('plan', '--set=detached-ttl=1m'), /go at their detached-ttl.*\n.*pod\/shell/);
    await run('pause');
    await annotate(cluster, 'Namespace', ns.name, { 'detached-ttl': '1s', brake: '0' });
    await eventOn(ns, 'shell', 'Paused', /detached-ttl/);
    t.match(await run('plan'), /pod\/shell +delete \(held: pause\) .*detached-ttl/);
    await run('resume', '--yes');
    await eventOn(ns, 'shell', 'Braked', /detached-ttl/);
    t.ok(await isLive(ns, 'Pod', 'shell'));
    await run('approve', '--yes');
    await gone(ns, 'Pod', 'shell');
  });

  t.test('audit says so, and deletes nothing', async (t) => {
    const { ns, shell } = await stage({ mode: 'audit' });
    await shell('shell');
    await eventOn(ns, 'shell', 'DetachedExpired', /^Audit: pod\/shell would be deleted/);
    t.ok(await isLive(ns, 'Pod', 'shell'));
  });

  const OLD_RUNS = { Deployment: [], ReplicationController: ['--generator=run/v1'], Job: ['--restart=OnFailure'] };
  for (const [kind, flags] of Object.entries({ ...OLD_RUNS, Pod: ['--restart=Never'] })) {
    t.test(`the ${kind} of kubectl 1.17's run -i --rm goes when that is killed`, async (t) => {
      const { ns, podSpec, connect } = await stage({ ttl: '3s' });
      const deletions = await build.recordDeletions(t, ns);
      const { apiVersion } = (build.PARENTS[kind] ?? pod)('shell');
      const overrides = JSON.stringify({
        apiVersion,
        spec: kind === 'Pod' ? podSpec : { template: { spec: podSpec } },
      });
      const args = ['run', 'shell', '-i', '--rm', `--image=${IMAGE}`, `--overrides=${overrides}`, ...flags];
      const client = await connect(t, args, OLD_KUBECTL);
      const made = await once(ns, kind, 'shell', (each) => markOf(each, 'last-used'));
      await published(ns.name);
      t.ok(await isLive(ns, kind, 'shell'), 'it stays while the client is attached');
      await client.end('SIGKILL');
      await gone(ns, kind, 'shell');
      await eventOn(ns, 'shell', 'DetachedExpired');
      if (kind !== 'Pod')
        t.same([await deletions.outlived(made), deletions.podsOf(made).length], [[], 1], 'after its pod');
    });
  }

  for (const [client, kind, name] of [
    [kubectlOf(cluster), 'Pod', 'today'],
    [OLD_KUBECTL, 'Deployment', '1.17'],
  ]) {
    t.test(
      `with no setting, plan gives 15 minutes to the run of kubectl ${name} that is killed before it attaches`,
      async (t) => {
        const { ns, node, podSpec } = await stage({ settings: {} });
        const overrides = {
          apiVersion: kind === 'Pod' ? 'v1' : 'apps/v1',
          spec: kind === 'Pod' ? podSpec : { template: { spec: podSpec } },
        };
        await node.stop();
        const run = startClient(t, ns, client, [
          'run',
          'shell',
          '-i',
          '--rm',
          `--image=${IMAGE}`,
          `--overrides=${JSON.stringify(overrides)}`,
        ]);
        await once(ns, kind, 'shell');
        if (kind === 'Pod') await run.says(/will be deleted 15m after it starts if nobody connects and it uses no CPU/);
        await run.end('SIGKILL');
        await node.start();
        const since = Date.parse(markOf(await marked(ns, kind, 'shell'), 'detached-since'));
        const [first] = (await tetherJson(['plan', '-n', ns.name], cluster.env)).report.actions;
        t.has(first, { object: `${kind.toLowerCase()}/shell`, reason: 'DetachedExpired', source: 'default' });
        t.equal(Date.parse(first.at) - since, 15 * 60_000);
        t.match(first.message, 'that nobody has ever connected to');

        await annotate(cluster, 'Namespace', ns.name, { ceilings: 'detached-ttl=1s', 'expiry-notice': '1s' });
        await gone(ns, kind, 'shell');
      },
    );
  }

  t.test(
    'an unreadable kubelet keeps its runs, and an Event, scan, status, explain and the next warning say so',
    async (t) => {
      const { ns, kubelet, shell } = await stage({ settings: {} });
      kubelet.answer = (_, response) => response.writeHead(503).end();
      await shell('shell');
      const why =
        /kubelet of node\/.* cannot be read: the answer was HTTP 503.* is kept while it runs, unless you set kube-tether.io\/scratch-ttl/;
      t.ok(await eventOn(ns, 'shell', 'KubeletUnreadable', why));
      await once(ns, 'Pod', 'shell', (each) => markOf(each, 'life'));
      t.match((await tetherJson(['scan', '-n', ns.name], cluster.env)).report.findings, [{ leak: 'unread', why }]);
      t.match(await statusOf(ns.name), {
        result: 'warning',
        detail: /running scratch pods are kept, unless scratch-ttl or a ceiling on it is set/,
      });
      t.match(await explain(ns, 'pod/shell'), /pod\/shell is kept while it runs, unless you set .* HTTP 503/);
      t.same((await tetherJson(['plan', '-n', ns.name, '--within=30d'], cluster.env)).report.actions, []);
      const { stderr } = await ns.kubectl([
        'run',
        'next',
        '-i',
        '--attach=false',
        `--image=${IMAGE}`,
        '--dry-run=server',
      ]);
      t.match(stderr, /cannot be read: .* is kept while it runs/);
    },
  );

  const shaped = (builder, name, podSpec, stdin = true) =>
    builder(name, { labels: { run: name }, podSpec: { ...podSpec, containers: [{ name, image: IMAGE, stdin }] } });

  t.test("so does a DeploymentConfig of that shape, with its pod's controller", async (t) => {
    const { ns, podSpec } = await stage();
    const deletions = await build.recordDeletions(t, ns);
    const config = await ns.create(shaped(build.deploymentConfig, 'shell', podSpec), { fieldManager: 'oc' });
    t.match(await explain(ns, 'dc/shell'), /is a scratch parent. To keep it:[^]*it has no pod/);
    await ns.create(build.replicationController('shell-1', { owner: config, podSpec: config.spec.template.spec }));
    await gone(ns, 'DeploymentConfig', 'shell');
    t.same([await deletions.outlived(config), deletions.podsOf(config).length], [[], 1]);
  });

  t.test('a Deployment that was made in another way stays, until it is labelled by hand', async (t) => {
    const { ns, podSpec } = await stage();
    const old = (args, options) => run(OLD_KUBECTL, ['-n', ns.name, ...args], { ...options, env: ns.env });
    const ways = {
      applied: [ns.kubectl, 'apply -f -'],
      'server-side': [ns.kubectl, 'apply --server-side -f -'],
      created: [ns.kubectl, 'create -f -'],
      'applied-of-old': [old, 'apply --validate=false -f -'],
      'no-stdin': [old, `run no-stdin --image=${IMAGE}`],
    };
    for (const [name, [client, line]] of Object.entries(ways)) {
      await must(client, line, { input: shaped(build.deployment, name, podSpec) });
    }
    await laterDeadline(ns, 4);
    const labels = (await ns.list('Deployment')).map(({ metadata }) => metadata.labels[LABELS.scratch]);
    t.strictSame(labels, Array(5).fill(undefined));

    const { stderr } = await ns.kubectl(['label', 'deployment/created', `${LABELS.scratch}=mine`]);
    t.match(stderr, /brings forward the end of deployment\/created. It will be deleted at \S+ at the earliest/);
    await gone(ns, 'Deployment', 'created');
  });

  t.test('a scratch parent whose pod never starts goes at scratch-ttl', async (t) => {
    const ns = await cluster.namespace({
      mode: 'enforce',
      annotations: ours({ 'scratch-ttl': '2s' }),
    });
    await ns.create(shaped(build.deployment, 'shell', { nodeSelector: { disk: 'none' } }), { fieldManager: 'kubectl' });
    await gone(ns, 'Deployment', 'shell');
    t.ok(await eventOn(ns, 'shell', 'ScratchExpired', /it is a scratch deployment/));
  });
});

// Alone: the others keep this process so busy that a reading can run out of time.
await t.test('called directly, a kubelet sees a short-lived token that is good for its metrics alone', async (t) => {
  const client = new KubeClient({ kubeconfig: service.kubeconfig });
  t.teardown(() => client.close());
  const tokens = [];
  async function kubeletWith(name, certificate) {
    const server = createServer(certificate, ({ headers }, response) => {
      tokens.push(headers.authorization.replace('Bearer ', ''));
      response.end('page');
    });
    await emitted(server.listen(0, LOOPBACK), 'listening');
    t.teardown(() => server.close());
    const daemonEndpoints = { kubeletEndpoint: { Port: server.address().port } };
    const status = { addresses: [{ type: 'InternalIP', address: LOOPBACK }], daemonEndpoints };
    await cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name }, status });
  }
  const [cert, key] = ['cert.pem', 'key.pem'].map((file) => readFileSync(join(cluster.dir, file)));
  await kubeletWith('signed', { cert, key });
  const own = await selfSignedCertificate([LOOPBACK]);
  await kubeletWith('self-signed', own);

  const [strict, lax] = [false, true].map((insecureTls) => directly(client, { namespace: NAME, insecureTls }));
  const PAGES = { metrics: 'page', resource: 'page' };
  t.same(await strict('signed'), PAGES);
  await t.rejects(
    strict('self-signed'),
    /certificate is not trusted .* --kubelet-ca-file, or set --kubelet-insecure-tls/,
  );
  t.equal(tokens.length, 2, 'which got no token');
  t.same(await lax('self-signed'), PAGES);
  const caFile = join(cluster.dir, 'kubelet-ca.crt');
  const named = directly(client, { namespace: NAME, caFile });
  await t.rejects(named('self-signed'), /--kubelet-ca-file: .* cannot be used: ENOENT/);
  writeFileSync(caFile, key);
  await t.rejects(named('self-signed'), /it holds no certificate in PEM/);
  writeFileSync(caFile, `\uFEFF${own.cert.replaceAll('\n', '\r\n')}`);
  t.same(await named('self-signed'), PAGES, 'a CA as Windows saves it');
  await t.rejects(named('signed'), /certificate is not trusted/);
  const others = await selfSignedCertificate(['192.0.2.9']);
  await kubeletWith('misnamed', others);
  writeFileSync(caFile, others.cert);
  await t.rejects(named('misnamed'), /not trusted \(ERR_TLS_CERT_ALTNAME_INVALID/);
  await t.rejects(directly(client, { namespace: 'default' })('signed'), /no token .*kubelet\.readSessions/);

  const user = `system:serviceaccount:${NAME}:${KUBELET_ACCOUNT}`;
  for (const token of tokens) {
    const { sub, iat, exp } = JSON.parse(Buffer.from(token.split('.')[1], 'base64url'));
    t.same([sub, exp - iat], [user, 600]);
  }
  const { stdout } = await cluster.kubectl(['auth', 'can-i', '--list', '-n', NAME, '--no-headers', `--as=${user}`]);
  t.same(stdout.match(/^(?!selfsubject)\w\S*/gm), ['nodes/metrics']);
});

await t.test('a run that lived through an outage counts as used at our return', async (t) => {
  const { ns, shell } = await stage({ ttl: '1h' });
  await shell('shell');
  const earlier = markOf(await marked(ns, 'Pod', 'shell'), 'detached-since');
  await service.stop();
  await annotate(ns, 'Pod', 'shell', { 'detached-ttl': '2s' });
  await eventually('its time to pass', () => Date.now() > Date.parse(earlier) + 2000);
  const startedAt = Date.now();
  await service.restart();
  const { firstTimestamp } = await eventOn(ns, 'shell', 'DetachedExpired');
  t.ok(Date.parse(firstTimestamp) >= startedAt + 2000, 'it counted the whole time itself');
});
