import t from 'tap';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { IMAGE, startService } from '../support/index.js';
import { eventOn, eventually, gone, inPhase, isLive, markOf, once, ours } from '../support/outcomes.js';
import { clientProgram } from '../support/clients.js';
import { kubectlOf, startAtTerminal, startClient } from '../support/terminal.js';
import { tetherJson } from '../support/tether.js';
import { nodeCluster } from './harness/index.js';

// The count of sessions is the whole node's, so these take turns.
t.setTimeout(2_400_000);
/** Without it, a ceiling shortens the default's 15 minutes. */
const REAL_TIME = process.env.REAL_TIME === '1';
const cluster = await nodeCluster(t);
const proxy = await startFaultProxy(t, cluster, { kubeconfig: cluster.kubeconfig });
await startService(t, cluster, { kubeconfig: proxy.kubeconfig });
const kubectl = kubectlOf(cluster);

const enforced = (settings) => cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
const run = (name, ...flags) => ['run', name, '--rm', `--image=${IMAGE}`, ...flags];
const lifeOf = (pod) => JSON.parse(markOf(pod, 'life')?.replace(/ \S+$/, '') ?? '{}');
const WORK = {
  idle: '',
  // About a tenth of a core.
  computes: 'while :; do i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; sleep 1; done',
  // Too little CPU to count.
  prints: 'while :; do printf "%5000s\\n" .; sleep 3; done',
};

/** Each is started at a terminal, and its client is killed. */
async function abandonedShells(t, ns) {
  const starts = Object.entries(WORK).map(async ([name, command]) => {
    const client = await startAtTerminal(t, ns, kubectl, run(name, '-it', '--', 'sh'));
    await client.says(/^42\r?$/m, 'echo $((6 * 7))\n');
    client.type(`echo $((7 * 7)); ${command}\n`);
    await client.says(/^49\r?$/m);
    client.kill();
  });
  await Promise.all(starts);
}

async function typedIn(t, ns) {
  const client = await startAtTerminal(t, ns, kubectl, run('typed-in', '-it', '--', 'sh'));
  await client.says(/^42\r?$/m, 'echo $((6 * 7))\n');
  // One key and its undoing, which grow the log by less than its step.
  const typing = setInterval(() => client.type('a\x7f'), 3000);
  t.teardown(() => clearInterval(typing));
  return () => (clearInterval(typing), client.kill());
}

/** Resolves once it has shown this sign so many seconds from now. */
function staysFor(ns, name, sign, seconds) {
  const until = Date.now() + seconds * 1000;
  return once(ns, 'Pod', name, (each) => lifeOf(each).at > until && sign.test(lifeOf(each).sign));
}

await t.test('under detached-ttl an idle shell whose client was killed goes, and those that work stay', async (t) => {
  const ns = await enforced({ 'detached-ttl': '15s' });
  await abandonedShells(t, ns);
  await gone(ns, 'Pod', 'idle');
  t.match((await eventOn(ns, 'idle', 'DetachedExpired')).message, 'has had no client and been idle');
  await Promise.all([staysFor(ns, 'computes', /millicores/, 20), staysFor(ns, 'prints', /log grew/, 20)]);
  for (const name of ['computes', 'prints']) t.ok(await isLive(ns, 'Pod', name), name);
  await ns.kubectl(['delete', 'pods', '--all', '--now']);
});

await t.test('under scratch-ttl too, and one in which somebody types stays until they stop', async (t) => {
  const ns = await enforced({ 'scratch-ttl': '20s' });
  const [leave] = await Promise.all([typedIn(t, ns), abandonedShells(t, ns)]);
  await eventOn(ns, 'idle', 'ScratchExpired');
  const signs = { computes: /millicores/, prints: /log grew/, 'typed-in': /CPU while its node had a session open/ };
  await Promise.all(Object.entries(signs).map(([name, sign]) => staysFor(ns, name, sign, 25)));
  for (const name of Object.keys(signs)) t.ok(await isLive(ns, 'Pod', name), name);
  leave();
  await eventOn(ns, 'typed-in', 'ScratchExpired');
  await ns.kubectl(['delete', 'pods', '--all', '--now']);
});

await t.test('with the kubelet unreadable and no scratch-ttl, all stay, and their creator is told why', async (t) => {
  const ns = await enforced({ 'detached-ttl': '5s' });
  const fault = proxy.on({ resource: 'nodes', subresource: /^proxy/ }, faults.status(403));
  await abandonedShells(t, ns);
  for (const name of Object.keys(WORK))
    await eventOn(ns, name, 'KubeletUnreadable', /HTTP 403: grant .* is kept while it runs/);
  const control = [
    'run',
    'control',
    `--image=${IMAGE}`,
    '--labels=kube-tether.io/scratch=run',
    '--annotations=kube-tether.io/scratch-ttl=20s',
  ];
  await ns.kubectl(control);
  await eventOn(ns, 'control', 'ScratchExpired');
  const client = await startAtTerminal(t, ns, kubectl, run('typed-in', '-it', '--', 'sh'));
  t.ok(await client.says(/Warning.* cannot be read: .*grant get on nodes\/proxy.* is kept while it runs/));
  await client.says(/^42\r?$/m, 'echo $((6 * 7))\n');
  await eventOn(ns, 'typed-in', 'KubeletUnreadable');
  await once(ns, 'Pod', 'typed-in', (each) => lifeOf(each).unread);
  for (const name of [...Object.keys(WORK), 'typed-in']) t.ok(await isLive(ns, 'Pod', name), name);
  const { actions } = (await tetherJson(['plan', '-n', ns.name, '--within=30d'], cluster.env)).report;
  t.same(actions, [], 'and plan has no end for them');

  client.kill();
  fault.remove();
  await gone(ns, 'Pod', 'idle');
  await ns.kubectl(['delete', 'pods', '--all', '--now']);
});

await t.test('a run that is killed before it attaches goes by default', async (t) => {
  const ns = await enforced(REAL_TIME ? {} : { ceilings: 'detached-ttl=20s' });
  const seconds = REAL_TIME ? 900 : 20;
  const clients = { shell: [kubectl, 'Pod'], old: [await clientProgram('kubectl-1.17'), 'Deployment'] };
  await cluster.node.stop();
  for (const [name, [program, kind]] of Object.entries(clients)) {
    const client = startClient(t, ns, program, run(name, '-i', '--', 'sh'));
    await once(ns, kind, name);
    await client.end('SIGKILL');
  }
  await cluster.node.start();
  const { startedAt } = (await inPhase(ns, 'shell', 'Running')).status.containerStatuses[0].state.running;
  for (const [name, [, kind]] of Object.entries(clients)) await once(ns, kind, name, (each) => lifeOf(each).stillSince);
  const { actions } = (await tetherJson(['plan', '-n', ns.name], cluster.env)).report;
  t.same(actions.map(({ object, source }) => `${object} ${source}`).sort(), [
    'deployment/old default',
    'pod/shell default',
  ]);

  for (const [name, [, kind]] of Object.entries(clients)) {
    await eventually(`${name} to go`, async () => !(await ns.get(kind, name)), { timeout: (seconds + 120) * 1000 });
    const { firstTimestamp, message } = await eventOn(ns, name, 'DetachedExpired', /nobody has ever connected/);
    const after = (Date.parse(firstTimestamp) - Date.parse(startedAt)) / 1000;
    t.ok(after >= seconds - 5, `${after} s after the start: ${message}`);
  }
});
