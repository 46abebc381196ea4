// Work that would have run is not failed, and a wait that can never end is given up.
import t from 'tap';
import { MINUTE } from '#dist/src/base/duration.js';
import { fillQuota, jobCondition, NO_ACCOUNT, patchPodStatus } from '../support/batch.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { foreignWebhook, job, serviceKubeconfig, startCluster, startService, statefulSet } from '../support/index.js';
import {
  conditionOf,
  eventOn,
  eventsOn,
  eventually,
  firstPodOf,
  gone,
  laterDeadline,
  NOWHERE,
  once,
  ours,
} from '../support/outcomes.js';
import { FAST_CONTROLLERS, isTerminating, pinOnePod, runningPods, runningTree } from '../support/trees.js';

t.setTimeout(600_000);
const cluster = await startCluster(t, { controllerManagerFlags: FAST_CONTROLLERS });
const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
await startService(t, cluster, { kubeconfig: proxy.kubeconfig });
const control = await cluster.namespace({ mode: 'enforce' });

const failingFast = (timeout) =>
  cluster.namespace({
    mode: 'enforce',
    annotations: ours({ 'pending-action': 'fail-fast', 'pending-timeout': timeout }),
  });
const isFailing = async (ns, name) => conditionOf(await ns.get('Job', name), 'FailureTarget') !== undefined;
/** Has its controller try again, and us look again. */
const touch = (ns, name) => ns.patch('Job', name, { metadata: { annotations: { touched: `${Math.random()}` } } });

await t.test('fail-fast', { jobs: 4 }, async (t) => {
  t.test("a Job that queues for a quota outlasts another webhook's short outage", async (t) => {
    const ns = await failingFast('20s');
    await fillQuota(ns);
    await ns.create(job('queued'));
    await eventOn(ns, 'queued', 'PendingDeadlineExceeded', /queuing for its quota/);
    const rules = [{ resources: ['pods'] }];
    const broken = await foreignWebhook(t, cluster, { namespace: ns, rules, handler: () => 'my database is away' });
    await touch(ns, 'queued');
    await eventOn(ns, 'queued', 'FailedCreate', /my database is away/);
    await touch(ns, 'queued');
    await laterDeadline(control, 2);
    await broken.remove();
    t.notOk(await isFailing(ns, 'queued'));
    await ns.remove('ResourceQuota', 'full');
    await touch(ns, 'queued');
    await t.resolves(runningPods(ns, 'queued', 1));
  });

  t.test('one whose refusal has lasted is failed, though each try is worded anew', async (t) => {
    const ns = await failingFast('4s');
    let tries = 0;
    await foreignWebhook(t, cluster, {
      namespace: ns,
      rules: [{ resources: ['pods'] }],
      handler: () => `no, ${++tries}`,
    });
    await ns.create(job('refused'));
    t.match(await jobCondition(ns, 'refused', 'Failed'), { reason: 'NoPodCreated', message: /denied the request: no/ });
  });

  t.test('time spent suspended does not count', async (t) => {
    const ns = await failingFast('8s');
    await ns.create(job('paused', { podSpec: NO_ACCOUNT }));
    await eventOn(ns, 'paused', 'FailedCreate');
    await ns.patch('Job', 'paused', { spec: { suspend: true } });
    await jobCondition(ns, 'paused', 'Suspended');
    await laterDeadline(control, 9);
    // Its controller is slow to write the status that starts the Job afresh.
    let written;
    const slow = new Promise((resolve) => (written = resolve));
    const handler = ({ userInfo }) => (/job-controller/.test(userInfo.username) ? slow : undefined);
    await foreignWebhook(t, cluster, {
      namespace: ns,
      rules: [{ resources: ['jobs/status'], operations: ['UPDATE'] }],
      handler,
    });
    await ns.patch('Job', 'paused', { spec: { suspend: false } });
    await laterDeadline(control, 2);
    t.notOk(await isFailing(ns, 'paused'));
    written();
    const { lastTransitionTime } = await jobCondition(ns, 'paused', 'FailureTarget');
    const resumed = conditionOf(await ns.get('Job', 'paused'), 'Suspended');
    t.ok(Date.parse(lastTransitionTime) >= Date.parse(resumed.lastTransitionTime) + 8000, 'the time after it does');
  });
});

await t.test("a pod that cannot be running, and has another tool's finalizer, holds for ten minutes", async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours({ 'pending-timeout': 'never' }) });
  const silent = await cluster.addNode('silent', { taints: [{ key: 'test', effect: 'NoSchedule' }] });
  await ns.create(statefulSet('queued', { podSpec: NOWHERE }));
  await firstPodOf(ns, 'queued');
  const cases = {
    queued: 'StatefulSet',
    ended: 'Deployment',
    'no-options': 'Job',
    running: 'StatefulSet',
    given: 'StatefulSet',
  };
  const podNames = {};
  for (const [name, kind] of Object.entries(cases)) {
    const podSpec = kind === 'StatefulSet' ? { nodeName: 'silent' } : undefined;
    if (name !== 'queued') await runningTree(ns, kind, name, { replicas: 1, podSpec });
    podNames[name] = (await pinOnePod(ns, name)).podName;
  }
  for (const name of ['live-cron', 'deleted-cron']) {
    await runningTree(ns, 'CronJob', name, { replicas: 1 });
    await pinOnePod(ns, name);
  }
  await Promise.all([ns.remove('Job', 'live-cron'), ns.remove('CronJob', 'deleted-cron')]);
  for (const name of ['live-cron', 'deleted-cron']) await eventOn(ns, name, 'WaitingForPods', /waited for until/);
  silent.stop();
  for (const [name, kind] of Object.entries(cases)) await ns.remove(kind, name);
  for (const name of Object.values(podNames)) await once(ns, 'Pod', name, isTerminating);
  // As the cluster gives up on the pod of a node that is out of service.
  const conditions = [{ type: 'DisruptionTarget', status: 'True', reason: 'DeletionByPodGC' }];
  await patchPodStatus(ns, podNames.given, { phase: 'Failed', conditions, containerStatuses: null });
  await eventOn(ns, 'ended', 'WaitingForPods', /held by the finalizer example.com\/pin/);
  await once(ns, 'Pod', podNames['no-options'], ({ status }) => status.phase === 'Failed');

  const left = async () => {
    const found = await Promise.all(Object.entries(cases).map(([name, kind]) => ns.get(kind, name)));
    return found.flatMap((each) => each?.metadata.name ?? []);
  };
  async function at(minutes) {
    proxy.dateShiftMs = minutes * MINUTE;
    const name = `after-${minutes}`;
    await control.create(
      job(name, { annotations: ours({ ttl: `${minutes}m`, 'expiry-notice': '1s' }), spec: { suspend: true } }),
    );
    await gone(control, 'Job', name);
  }
  await at(7);
  t.same(await left(), Object.keys(cases));
  await at(11);
  await eventually('the releases', async () => (await left()).length <= 2);
  for (const name of ['queued', 'ended', 'no-options'])
    await t.resolves(eventOn(ns, name, 'PodsLeftBehind', new RegExp(`${podNames[name]}.*example.com/pin`)), name);
  const told = async (name) => (await eventsOn(ns, name, 'PodsLeftBehind')).map((each) => each.involvedObject.kind);
  await eventually('the Events', async () => (await told('deleted-cron')).length > 1 && (await told('live-cron'))[0]);
  await at(60);
  t.same(await left(), ['running', 'given'], 'a pod that may be running holds it for good');
  t.same((await told('deleted-cron')).sort(), ['CronJob', 'Job']);
  t.same(await told('live-cron'), ['Job'], 'a live parent above it is not said to be released');
});
