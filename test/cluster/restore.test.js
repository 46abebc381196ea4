import { X509Certificate } from 'node:crypto';
import { cpSync, rmSync } from 'node:fs';
import t from 'tap';
import { DAY } from '#dist/src/base/duration.js';
import { NAME } from '#dist/src/model/names.js';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { configMap, serviceKubeconfig, startCluster, startService, waitFor } from '../support/index.js';
import { gone, laterDeadline } from '../support/outcomes.js';
import { certificateOf } from '../support/replicas.js';
import { FAST_CONTROLLERS, isTerminating, podsOf, runningTree } from '../support/trees.js';

t.setTimeout(600_000);
const cluster = await startCluster(t, { controllerManagerFlags: FAST_CONTROLLERS });
const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
const service = await startService(t, cluster, { kubeconfig: proxy.kubeconfig });
const backup = `${t.testdir()}/etcd`;

const backUp = () => cluster.restartControlPlane((dataDir) => cpSync(dataDir, backup, { recursive: true }));
function restore() {
  return cluster.restartControlPlane((dataDir) => {
    rmSync(dataDir, { recursive: true });
    cpSync(backup, dataDir, { recursive: true });
  });
}
async function write(ns, count, prefix) {
  for (let each = 0; each < count; each++) await ns.create(configMap(`${prefix}-${each}`));
}

const ns = await cluster.namespace({ mode: 'enforce' });
for (const name of ['revived', 'later']) await runningTree(ns, 'StatefulSet', name, { replicas: 1 });
await backUp();

for (const [name, lost, madeUp] of [
  ['is behind our watches', 1000, 0],
  ['has passed their versions by the time that we reach it', 0, 500],
]) {
  await t.test(`work resumes on a restored etcd that ${name}`, async (t) => {
    await write(ns, lost, 'lost');
    await laterDeadline(ns, 1);
    // A teardown that the backup knows nothing of is under way, with its pod's delete still to be made.
    const deletes = proxy.on({ method: 'DELETE', resource: 'pods' }, faults.status(500));
    await ns.remove('StatefulSet', 'revived');
    await waitFor('the teardown to begin', () => deletes.hits.length > 0);
    const [{ metadata }] = await podsOf(ns, 'revived');

    const away = proxy.on(() => true, faults.reset());
    const lists = proxy.on({ list: true, resource: 'statefulsets' }, faults.status(500));
    proxy.resetConnections();
    await restore();
    await write(ns, madeUp, 'made-up');
    for (const each of [deletes, away]) each.remove();
    // Pods are current again, and we lead, while the deleted parent is still in the cache.
    await laterDeadline(ns, 3);
    lists.remove();

    await ns.remove('StatefulSet', 'later');
    await t.resolves(gone(ns, 'StatefulSet', 'later'), 'a teardown ends');
    const now = await podsOf(ns, 'revived');
    t.same(
      now.map((each) => [each.metadata.uid, isTerminating(each)]),
      [[metadata.uid, false]],
      'the undone one does not go on',
    );
  });
}

await t.test('a watch that was not seen to break finds that it is ahead', async (t) => {
  await write(ns, 1000, 'lost');
  await laterDeadline(ns, 1);
  process.kill(service.pid, 'SIGSTOP');
  await restore().finally(() => process.kill(service.pid, 'SIGCONT'));
  await t.resolves(laterDeadline(ns, 1));
});

await t.test("a certificate is replaced when the cluster's clock jumps out of its dates", async (t) => {
  for (const days of [400, -30]) {
    proxy.dateShiftMs = days * DAY;
    const isTrusted = async () => {
      const served = new X509Certificate(await certificateOf(service));
      const { webhooks } = await cluster.get('ValidatingWebhookConfiguration', NAME);
      const ca = new X509Certificate(atob(webhooks[0].clientConfig.caBundle));
      const now = Date.now() + proxy.dateShiftMs;
      return served.verify(ca.publicKey) && Date.parse(served.validFrom) < now && now < Date.parse(served.validTo);
    };
    await t.resolves(waitFor('a certificate for that time', isTrusted), `${days} days`);
  }
});
