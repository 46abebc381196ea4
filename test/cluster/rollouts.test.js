import t from 'tap';
import { FINALIZER } from '#dist/src/model/names.js';
import { fillQuota } from '../support/batch.js';
import { deploymentConfig, recordDeletions, startCluster, startService } from '../support/index.js';
import { eventOn, eventually, gone, laterDeadline, once, ours } from '../support/outcomes.js';
import { deployer, end, hook, rollout, setPhase } from '../support/rollouts.js';
import {
  FAST_CONTROLLERS,
  isHeld,
  isTerminating,
  PIN,
  pinOnePod,
  removeFinalizer,
  runningPods,
} from '../support/trees.js';

t.setTimeout(600_000);
const RC = 'ReplicationController';
const cluster = await startCluster(t, { deploymentConfigs: true, controllerManagerFlags: FAST_CONTROLLERS });
const service = await startService(t, cluster);

async function stage(settings = {}) {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
  return { ns, config: await ns.create(deploymentConfig('web')) };
}

/** As OpenShift's controller does once it has dropped a rollout: it asks again only after a write to that. */
async function startsWhenWritten(ns, controller) {
  let { resourceVersion: seen } = controller.metadata;
  return eventually(`${controller.metadata.name} to start`, async () => {
    const { metadata } = await ns.get(RC, controller.metadata.name);
    const isNews = metadata.resourceVersion !== seen;
    seen = metadata.resourceVersion;
    return isNews && ns.create(deployer(controller)).catch(() => undefined);
  });
}
/** Once its own controller has written its status. */
const settled = async (ns, { metadata }) => once(ns, RC, metadata.name, ({ status }) => status.observedGeneration);

await t.test('rollouts', { jobs: 8 }, async (t) => {
  t.test("a live DeploymentConfig's rollout is deleted at once, and its pods still hold the top", async (t) => {
    const { ns, config } = await stage();
    const deletions = await recordDeletions(t, ns);
    const old = await rollout(ns, config, 1, 'Complete', { replicas: 1 });
    await rollout(ns, config, 2, 'Running', { replicas: 1 });
    t.notOk(old.metadata.finalizers);
    await Promise.all([runningPods(ns, 'web-1', 1), runningPods(ns, 'web-2', 1)]);
    const unpin = await pinOnePod(ns, 'web-1');
    await ns.remove(RC, 'web-1', { propagationPolicy: 'Background' });
    t.notOk(await ns.get(RC, 'web-1'));

    await ns.remove('DeploymentConfig', 'web');
    await gone(ns, RC, 'web-2');
    await eventOn(ns, 'web', 'WaitingForPods', new RegExp(`^Waiting for 1 pod: pod/${unpin.podName}`));
    await laterDeadline(ns, 5);
    t.ok(await ns.get('DeploymentConfig', 'web'));
    await unpin();
    t.same(await deletions.outlived(config), []);
  });

  t.test('those that have the finalizer lose it, also one that is being deleted', async (t) => {
    const { ns, config } = await stage();
    const stamps = { finalizers: [FINALIZER, 'foregroundDeletion'], annotations: ours({ cascade: 'true' }) };
    await Promise.all([1, 2].map((version) => rollout(ns, config, version, 'Complete', { replicas: 1 })));
    await runningPods(ns, 'web-2', 1);
    await pinOnePod(ns, 'web-2');
    // As the controller of an earlier release wrote them, which admission lets be.
    const stamp = (name, metadata) => ns.patch(RC, name, { metadata }, { fieldManager: 'kube-tether' });
    await stamp('web-1', stamps);
    await t.resolves(
      once(
        ns,
        RC,
        'web-1',
        ({ metadata }) => !metadata.finalizers && !/cascade/.test(Object.keys(metadata.annotations)),
      ),
    );
    await stamp('web-2', { finalizers: [FINALIZER, PIN] });
    await ns.remove(RC, 'web-2', { propagationPolicy: 'Background' });
    await t.resolves(once(ns, RC, 'web-2', (each) => isTerminating(each) && !isHeld(each)));
  });

  t.test('a deployer that a quota has refused holds up the next for seconds', async (t) => {
    const { ns, config } = await stage();
    const first = await rollout(ns, config, 1);
    await fillQuota(ns);
    await t.rejects(ns.create(deployer(first)), { message: /exceeded quota/ });
    const refusedAt = Date.now();
    await setPhase(ns, 'web-1', 'Failed');
    await ns.remove('ResourceQuota', 'full');
    const second = await settled(ns, await rollout(ns, config, 2));
    const denial = await ns.create(deployer(second)).catch(({ message }) => message);
    // On a slow machine the claim has lapsed already.
    if (typeof denial !== 'string') return t.equal(denial.metadata.name, 'web-2-deploy');
    t.ok(Date.parse(/or at (\S+) if it never appears/.exec(denial)[1]) <= refusedAt + 8000, denial);
    await t.resolves(startsWhenWritten(ns, second));
  });

  for (const [how, finish] of Object.entries({ ends: end, 'is deleted': (ns, name) => ns.remove('Pod', name) })) {
    t.test(`a denied deployer's rollout is written to when the one before it ${how}`, async (t) => {
      const { ns, config } = await stage();
      await ns.create(deployer(await rollout(ns, config, 1)));
      const second = await settled(ns, await rollout(ns, config, 2));
      await t.rejects(ns.create(deployer(second)), { code: 403 });
      await laterDeadline(ns, 2);
      t.equal((await ns.get(RC, 'web-2')).metadata.resourceVersion, second.metadata.resourceVersion, 'and not before');
      await finish(ns, 'web-1-deploy');
      await t.resolves(startsWhenWritten(ns, second));
    });
  }

  for (const setting of ['run', 'off']) {
    t.test(`a hook is refused for a rollout that is being torn down, with auto-owner ${setting}`, async (t) => {
      const { ns, config } = await stage({ 'auto-owner': setting });
      const first = await rollout(ns, config, 1, 'Running');
      await ns.create(deployer(first, { finalizers: [PIN] }));
      await t.resolves(ns.create(hook(first), { dryRun: 'All' }));
      await ns.remove('DeploymentConfig', 'web');
      await once(ns, RC, 'web-1', isTerminating);
      await t.rejects(ns.create(hook(first)), { code: 403, message: /replicationcontroller\/web-1 is being deleted/ });
      await removeFinalizer(ns, 'Pod', 'web-1-deploy', PIN);
      await gone(ns, RC, 'web-1');
      await t.rejects(ns.create(hook(first, 'hook-post')), { code: 403, message: /web-1 no longer exists/ });
    });
  }
});

await t.test('a turn that comes during an outage is called when we return', async (t) => {
  const { ns, config } = await stage();
  await ns.create(deployer(await rollout(ns, config, 1)));
  const second = await settled(ns, await rollout(ns, config, 2));
  await service.kill();
  await end(ns, 'web-1-deploy');
  await service.restart();
  await t.resolves(startsWhenWritten(ns, second));
});
