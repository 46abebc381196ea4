import { readFileSync } from 'node:fs';
import t from 'tap';
import { deployment, deploymentConfig, ownerReference, pod } from '../support/builders.js';
import { foreignWebhook, startCluster, startService, waitFor } from '../support/index.js';
import { spreadOver } from '../support/load-balancer.js';
import { gone } from '../support/outcomes.js';
import { deployer, end, hook, PARKED, rollout, setPhase } from '../support/rollouts.js';
import { sumSamples } from '../support/service.js';
import { isHeld } from '../support/trees.js';

const ROUNDS = 20;
const EXCLUSIVE = 'kube-tether.io/exclusive';

// The cluster's pod collector would fail a terminating pod that has no node, and so free its claim.
const cluster = await startCluster(t, {
  controllerManagerFlags: ['--controllers=*,-pod-garbage-collector-controller'],
});
const { services, takeDown, bringUp } = await spreadOver(t, 2, (options) => startService(t, cluster, options));
const enforced = () => cluster.namespace({ mode: 'enforce' });
const range = (length) => Array.from({ length }, (_, index) => index + 1);
const claims = async (ns) =>
  (await cluster.in('kube-tether').list('Lease')).filter(({ spec }) => spec.holderIdentity?.startsWith(`${ns.name}/`));

const exclusive = (name, key, options) => pod(name, { labels: { [EXCLUSIVE]: key }, podSpec: PARKED, ...options });

async function race(t, ns, pods) {
  const results = await Promise.allSettled(pods.map((each) => ns.create(each)));
  const winners = results.filter(({ value }) => value).map(({ value }) => value.metadata.name);
  t.equal(winners.length, 1);
  // On an overloaded machine a review can run out of time, and `exclusive` then fails closed.
  const reasons = results
    .flatMap(({ reason }) => reason?.message ?? [])
    .filter((message) => !/failed calling webhook "exclusive|cannot tell whether/.test(message));
  const told = reasons.map((message) => /pod\/(\S+) holds the lock/.exec(message)?.[1] ?? message);
  t.same([...new Set(told)], winners, 'the losers are told who won');
  return winners[0];
}

await t.test('DeploymentConfigs are found when their API appears, and their absence is no error', async (t) => {
  t.same(
    services.flatMap(({ logs }) => logs).filter(({ level }) => level !== 'info'),
    [],
  );
  await cluster.installDeploymentConfigs();
  const ns = await cluster.namespace();
  await ns.create(deploymentConfig('web'));
  await cluster.patch('Namespace', ns.name, { metadata: { labels: { 'kube-tether.io/mode': 'enforce' } } });
  await t.resolves(waitFor('the controller to stamp it', async () => isHeld(await ns.get('DeploymentConfig', 'web'))));
});

await t.test('racing pods, with the reviews spread over two processes', async (t) => {
  const ns = await enforced();
  const config = await ns.create(deploymentConfig('web'));
  const rollouts = await Promise.all(range(10).map((version) => rollout(ns, config, version)));
  for (const round of range(ROUNDS)) {
    await ns.remove(
      'Pod',
      await race(
        t,
        ns,
        rollouts.map((each) => deployer(each)),
      ),
    );
    const winner = await race(
      t,
      ns,
      range(30).map((each) => exclusive(`round-${round}-${each}`, 'migration')),
    );
    await (round % 2 ? end(ns, winner) : ns.remove('Pod', winner));
  }
  for (const service of services) {
    const { sum } = await service.metrics();
    for (const webhook of ['validate', 'exclusive'])
      t.ok(sum('kube_tether_reviews_total', { webhook, result: 'denied' }) > 0);
  }
  await t.resolves(waitFor('the claims to be removed', async () => (await claims(ns)).length === 0));
});

await t.test('200 pods that race for 20 keys have 20 winners, and share their lists of the namespace', async (t) => {
  const ns = await enforced();
  async function listsOfPods() {
    const { stdout } = await cluster.kubectl(['get', '--raw', '/metrics']);
    return sumSamples(stdout, 'apiserver_request_total', { resource: 'pods', verb: 'LIST' });
  }
  // On an overloaded machine a review runs out of time. Its pod may have the claim, which is kept for a retry.
  let late = 0;
  const isLate = ({ message }) => /failed calling webhook|cannot tell whether/.test(message) && ++late;
  const race = (racer) =>
    waitFor('an answer', () => ns.create(racer).catch((error) => !isLate(error)), { interval: 2000 });
  const before = await listsOfPods();
  const results = await Promise.all(range(200).map((at) => race(exclusive(`racer-${at}`, `key-${at % 20}`))));
  const keys = results.flatMap(({ metadata }) => metadata?.labels[EXCLUSIVE] ?? []);
  t.same([keys.length, new Set(keys).size], [20, 20]);
  const lists = (await listsOfPods()) - before;
  t.ok(
    lists <= 2 * 20 + late,
    `${lists} lists: at most one for each key and replica, and for each of ${late} late reviews`,
  );
  for (const { metadata } of results.filter((each) => each.metadata)) await ns.remove('Pod', metadata.name);
});

await t.test('with the service up', async (t) => {
  t.jobs = 4;

  t.test('a claim whose create failed later is kept for a retry, and then frees itself', async (t) => {
    const ns = await enforced();
    let refusing = true;
    // Validating webhooks run side by side, so this refusal does not keep ours from taking the claim.
    await foreignWebhook(t, cluster, {
      namespace: ns,
      rules: [{ resources: ['pods'] }],
      handler: () => refusing && 'no',
    });
    await t.rejects(ns.create(exclusive('retried', 'a')), { message: /denied the request: no$/ });
    await t.rejects(ns.create(exclusive('abandoned', 'b')), { message: /denied the request: no$/ });
    refusing = false;
    await t.rejects(ns.create(exclusive('next', 'b')), {
      message: /pod\/abandoned holds the lock \(it is being created\).*never appears/,
    });
    await t.resolves(ns.create(exclusive('retried', 'a')));
    await waitFor('the abandoned claim to be removed', async () => (await claims(ns)).length === 1);
    await t.resolves(ns.create(exclusive('next', 'b')));
    await t.rejects(ns.create(exclusive('other', 'a')), { code: 403 }, 'a live holder does not lapse');
  });

  t.test('a finished rollout gets no deployer, and its phase does not go back', async (t) => {
    const ns = await enforced();
    const config = await ns.create(deploymentConfig('web'));
    const [complete, failed] = [await rollout(ns, config, 1, 'Running'), await rollout(ns, config, 2, 'Failed')];
    await t.rejects(setPhase(ns, 'web-1', 'Pending'), { code: 403 });
    await setPhase(ns, 'web-1', 'Complete');
    await t.rejects(ns.create(deployer(complete)), { code: 403, message: /web-1 is already Complete/ });
    await t.rejects(ns.create(deployer(failed)), { code: 403, message: /web-2 is already Failed/ });
    await t.rejects(setPhase(ns, 'web-1', 'New'), { code: 403, message: /is Complete and cannot become New/ });
    await t.rejects(setPhase(ns, 'web-1', 'New', { subresource: 'status' }), { code: 403 });
    await setPhase(ns, 'web-2', 'New');
    await t.resolves(ns.create(deployer(failed)), 'a Failed rollout can be retried');
  });

  t.test('a hook runs beside its deployer, and a retry under the same name is admitted at once', async (t) => {
    const ns = await enforced();
    const config = await ns.create(deploymentConfig('web'));
    const [first, second] = [await rollout(ns, config, 1), await rollout(ns, config, 2)];
    await ns.create(deployer(first));
    t.same((await ns.create(hook(first))).metadata.ownerReferences, [ownerReference(first, {})]);
    await t.rejects(ns.create(deployer(first)), { code: 409, status: { reason: 'AlreadyExists' } });
    await ns.remove('Pod', 'web-1-deploy');
    await t.resolves(ns.create(deployer(first, { finalizers: ['example.com/pin'] })));
    await ns.remove('Pod', 'web-1-deploy');
    await t.rejects(ns.create(deployer(second)), {
      message: /web-1-deploy holds the lock \(it is still terminating\)/,
    });
    await end(ns, 'web-1-deploy');
    await t.resolves(ns.create(deployer(second)));
  });

  t.test('a re-created DeploymentConfig starts clean, though a deployer of the old one lives', async (t) => {
    const ns = await enforced();
    await ns.create(deployer(await rollout(ns, await ns.create(deploymentConfig('web')), 2)));
    await ns.remove('DeploymentConfig', 'web', { propagationPolicy: 'Orphan' });
    await gone(ns, 'DeploymentConfig', 'web');
    await t.resolves(ns.create(deployer(await rollout(ns, await ns.create(deploymentConfig('web')), 1))));
  });

  t.test('a deployer with missing or garbled marks is allowed', async (t) => {
    const ns = await enforced();
    const first = await rollout(ns, await ns.create(deploymentConfig('web')), 1);
    await ns.create(deployer(first));
    const marks = (name, config) => ({
      'openshift.io/deployment.name': name,
      'openshift.io/deployment-config.name': config,
    });
    for (const [index, annotations] of [
      undefined,
      marks('../x', 'web'),
      marks('web-1', ''),
      marks('web-1', 'other'),
    ].entries()) {
      await t.resolves(ns.create(deployer(first, { suffix: `garbled-${index}`, annotations })));
    }
  });

  t.test('exclusive keys', async (t) => {
    const [ns, other] = [await enforced(), await enforced()];
    await ns.create(exclusive('dry', 'db'), { dryRun: 'All' });
    t.same(await claims(ns), [], 'a dry run takes no claim');
    for (const [index, key] of ['db', 'DB', 'd.B_-1', '0', 'x'.repeat(63)].entries()) {
      await t.resolves(ns.create(exclusive(`first-${index}`, key)), key);
      await t.rejects(ns.create(exclusive(`second-${index}`, key)), { code: 403, message: `pod/first-${index} holds` });
    }
    await t.rejects(ns.create(exclusive('dry', 'db'), { dryRun: 'All' }), { code: 403 });
    await t.resolves(other.create(exclusive('first', 'db')), 'a key is per namespace');
    await t.rejects(ns.create(exclusive('empty', '')), { message: /exclusive: "" is not valid: it is empty/ });
    await ns.create(pod('plain', { podSpec: PARKED }));
    for (const [name, key] of [
      ['first-0', 'other'],
      ['first-0', null],
      ['plain', 'new'],
    ]) {
      await t.rejects(ns.patch('Pod', name, { metadata: { labels: { [EXCLUSIVE]: key } } }), {
        message: /cannot be added, changed or removed/,
      });
    }
    const rolling = await ns.kubectl(['create', '--dry-run=server', '-f', '-'], {
      input: deployment('web', { podLabels: { [EXCLUSIVE]: 'web' } }),
    });
    t.match(rolling, { code: 0, stderr: /deployment\/web would wait on itself/ });
  });

  t.test('the example Job waits for the pod that holds its key', async (t) => {
    const ns = await enforced();
    await ns.create(exclusive('holder', 'db-migration'));
    const input = readFileSync(new URL('../../manifests/examples/exclusive-job.yaml', import.meta.url), 'utf8');
    t.match(await ns.kubectl(['create', '-f', '-'], { input }), { code: 0, stderr: /^$/ });
    await waitFor('the denial', async () =>
      (await ns.list('Event')).some(({ message }) => message.includes('pod/holder holds')),
    );
    await end(ns, 'holder');
    await t.resolves(waitFor("the Job's pod", async () => (await ns.list('Pod')).length === 2));
  });

  t.test('audit mode warns, and neither denies nor claims', async (t) => {
    const ns = await cluster.namespace({ mode: 'audit' });
    await ns.create(exclusive('first', 'db'));
    const second = await ns.kubectl(['create', '-f', '-'], { input: exclusive('second', 'db') });
    t.match(second, { code: 0, stderr: /would be denied: .*pod\/first/ });
    t.same(await claims(ns), []);
  });
});

await t.test(
  'with the service down, only exclusive pods are refused, and a breach is reported afterwards',
  async (t) => {
    const ns = await enforced();
    const config = await ns.create(deploymentConfig('web'));
    const rollouts = await Promise.all(range(3).map((version) => rollout(ns, config, version)));
    await takeDown();
    await t.rejects(ns.create(exclusive('alone', 'db')), {
      message: /failed calling webhook "exclusive.kube-tether.io"/,
    });
    await t.resolves(ns.create(pod('plain')));
    await t.resolves(Promise.all(rollouts.slice(0, 2).map((each) => ns.create(deployer(each)))));
    await bringUp();
    const { type, message } = await waitFor(
      'the report',
      async () => (await ns.list('Event', { fieldSelector: 'reason=OneAtATimeBreached' }))[0],
    );
    t.match({ type, message }, { type: 'Warning', message: 'pod/web-1-deploy and pod/web-2-deploy are both live' });
    await t.rejects(ns.create(deployer(rollouts[2])), { code: 403 }, 'a deployer without a claim still counts');
  },
);
