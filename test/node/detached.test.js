import t from 'tap';
import { NAME } from '#dist/src/model/names.js';
import { IMAGE, recordDeletions, startService } from '../support/index.js';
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
import { kubectlOf, startAtTerminal, startClient } from '../support/terminal.js';
import { nodeCluster } from './harness/index.js';

// The count is the whole node's, so these take turns. install.test.js reads the kubelet under the chart's rights.
t.setTimeout(900_000);
const SILENT_SECONDS = Number(process.env.SILENT_SECONDS ?? 4);
const cluster = await nodeCluster(t);
const service = await startService(t, cluster, { kubeconfig: cluster.kubeconfig });
const kubectl = kubectlOf(cluster);

async function sessions() {
  const { stdout } = await cluster.kubectl(['get', '--raw', `/api/v1/nodes/${cluster.node.name}/proxy/metrics`]);
  const series = stdout.matchAll(/^kubelet_http_inflight_requests.*path="(?:attach|exec|portForward)".* (\d+)$/gm);
  return [...series].reduce((sum, [, open]) => sum + Number(open), 0);
}
const openReadings = async () => (await service.metrics()).sum('kube_tether_kubelet_reads_total', { result: 'open' });
const untilOpen = (open) => eventually(`${open} sessions`, async () => (await sessions()) === open);

await t.test('one open session of any sort keeps a pod', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours({ 'expiry-notice': '1s' }) });
  await ns.kubectl(['run', 'shell', `--image=${IMAGE}`, '-i', '--attach=false', '--leave-stdin-open', '--', 'sh']);
  await inPhase(ns, 'shell', 'Running');

  async function assertKept(why, seconds = 4) {
    await untilOpen(1);
    await annotate(ns, 'Pod', 'shell', { 'detached-ttl': '1s' });
    const before = await openReadings();
    // The Lease of an earlier file's service may have yet to expire.
    await eventually('a reading that counts it', async () => (await openReadings()) > before);
    const until = Date.now() + seconds * 1000;
    while (Date.now() < until) await laterDeadline(ns, Math.min(seconds, 60));
    t.ok(await isLive(ns, 'Pod', 'shell'), why);
    await annotate(ns, 'Pod', 'shell', { 'detached-ttl': 'never' });
  }
  async function leave(client) {
    await client.end('SIGKILL');
    await untilOpen(0);
  }

  await service.stop();
  const attach = startClient(t, ns, kubectl, ['attach', '-i', 'shell']);
  await untilOpen(1);
  await service.restart();
  t.equal(markOf(await ns.get('Pod', 'shell'), 'last-used'), undefined, 'admission missed the attach');
  await assertKept('a silent shell that was attached while the service was down', SILENT_SECONDS);
  attach.signal('SIGSTOP');
  await assertKept('a client that is stopped');
  await leave(attach);

  for (const args of [
    ['exec', '-i', 'shell', '--', 'sh'],
    ['port-forward', 'shell', ':80'],
  ]) {
    const client = startClient(t, ns, kubectl, args);
    await assertKept(`only ${args[0]}`);
    await leave(client);
  }
});

await t.test('a killed run goes with all that it made', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours({ 'detached-ttl': '10s' }) });
  const deletions = await recordDeletions(t, ns);
  const run = (name, ...flags) => ['run', name, '--rm', `--image=${IMAGE}`, ...flags];
  const current = await startAtTerminal(t, ns, kubectl, run('shell', '-it', '--expose', '--port=80', '--', 'sh'));
  // As process 1 a shell would sit out the 30 s of grace, which only a bare pod's delete can shorten.
  const endsOnTerm = ['--', 'sh', '-c', 'trap "exit 0" TERM; sleep 999 & wait'];
  const old = startClient(t, ns, await clientProgram('kubectl-1.17'), run('old', '-i', ...endsOnTerm));
  await current.says(/this scratch pod will be deleted 10s after its last client leaves and it is idle, or /);
  await untilOpen(2);
  const made = await ns.get('Deployment', 'old');
  await once(cluster.in(NAME), 'Lease', NAME, (lease) => /"sessions":2/.test(markOf(lease, 'bulletin')));

  const killedAt = Date.now();
  await Promise.all([current.kill(), old.end('SIGKILL')]);
  await Promise.all([gone(ns, 'Pod', 'shell'), gone(ns, 'Service', 'shell')]);
  t.comment(`the pod and its Service were gone ${(Date.now() - killedAt) / 1000} s after the kill`);
  await gone(ns, 'Deployment', 'old');
  t.same([await deletions.outlived(made), deletions.podsOf(made).length], [[], 1], 'the Deployment went after its pod');
  for (const name of ['shell', 'old']) {
    const { firstTimestamp } = await eventOn(ns, name, 'DetachedExpired');
    t.ok(Date.parse(firstTimestamp) >= killedAt + 9000, `${name} not before its time`);
  }
});
