import { fileURLToPath } from 'node:url';
import t from 'tap';
import { deployment, job, pod, startService, UNREACHABLE_IMAGE } from '../support/index.js';
import {
  annotate,
  conditionOf,
  eventOn,
  firstPodOf,
  inPhase,
  laterDeadline,
  markOf,
  NOWHERE,
  once,
  ours,
  secondsEndingSoon,
} from '../support/outcomes.js';
import { nodeCluster } from './harness/index.js';
import { causesIn, init, main, pullFails, shows } from './pending-causes.js';

const EXAMPLE = fileURLToPath(new URL('../../manifests/examples/job-fails-at-once.yaml', import.meta.url));
const EXCEEDED = 'PendingDeadlineExceeded';
const LONG_AGO = '2020-01-01T00:00:00Z';

const cluster = await nodeCluster(t);
await startService(t, cluster);
const [ns, audited] = await Promise.all([cluster.namespace({ mode: 'enforce' }), cluster.namespace({ mode: 'audit' })]);

const CAUSES = causesIn(cluster, ns);

/** Moves a pod's deadline to a few seconds from now, and gives that time. */
async function shortenDeadline(where, name) {
  const stuck = await where.get('Pod', name);
  const seconds = secondsEndingSoon(stuck);
  await annotate(where, 'Pod', name, { 'pending-timeout': `${seconds}s` });
  const scheduled = conditionOf(stuck, 'PodScheduled');
  const progress = [
    markOf(stuck, 'last-progress'),
    scheduled.status === 'True' ? scheduled.lastTransitionTime : LONG_AGO,
  ];
  return Math.max(...progress.map(Date.parse)) + seconds * 1000;
}

async function assertLeft(t, where, name, { phase = 'Pending', reason } = {}) {
  await laterDeadline(ns, 6);
  const left = await where.get('Pod', name);
  t.same([left.status.phase, left.spec.activeDeadlineSeconds, conditionOf(left)?.reason], [phase, undefined, reason]);
}

await t.test('at the deadline', { jobs: 30 }, async (t) => {
  // The volume is first: the kubelet waits two minutes for it before it looks at the pod again.
  for (const [name, { options, evident, reason, text, cure }] of Object.entries(CAUSES)) {
    t.test(`${name}: the pod is failed with its cause`, async (t) => {
      await ns.create(pod(name, options));
      await evident(name);
      const deadline = await shortenDeadline(ns, name);
      const { message } = await eventOn(ns, name, EXCEEDED);
      const tense = name === 'unschedulable' ? 'was' : 'is being';
      t.match(message, `pod/${name} ${tense} failed because it did not start within its pending-timeout of`);
      t.match(message, text);

      const failed = await inPhase(ns, name, 'Failed', { timeout: name === 'volume' ? 240_000 : 60_000 });
      t.comment(`Failed ${(Date.now() - deadline) / 1000} s after its deadline`);
      t.match(conditionOf(failed), { status: 'True', reason, message: text });
      t.ok(Date.parse(conditionOf(failed).lastTransitionTime) >= deadline, 'not before its deadline');
      await cure(t, name);
    });
  }

  t.test('a pod whose volume appears between its deadline and its phase still ends as Failed', async (t) => {
    const volumeMounts = [{ name: 'late', mountPath: '/late' }];
    await ns.create(
      pod('late', {
        podSpec: { volumes: [{ name: 'late', secret: { secretName: 'late' } }], ...main({ volumeMounts }) },
      }),
    );
    await eventOn(ns, 'late', 'FailedMount');
    await shortenDeadline(ns, 'late');
    await eventOn(ns, 'late', EXCEEDED);
    await ns.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'late' } });
    const failed = await inPhase(ns, 'late', 'Failed', { timeout: 240_000 });
    t.same([failed.status.reason, conditionOf(failed).reason], ['DeadlineExceeded', 'VolumeNotMounted']);
  });

  t.test('a Job counts the failure, retries, and has the cause in its own Events', async (t) => {
    const annotations = ours({ 'image-timeout': '2s' });
    await ns.create(job('retried', { image: UNREACHABLE_IMAGE, annotations, spec: { backoffLimit: 1 } }));
    const failed = await once(ns, 'Job', 'retried', (each) => conditionOf(each, 'Failed'));
    t.same([failed.status.failed, conditionOf(failed, 'Failed').reason], [2, 'BackoffLimitExceeded']);
    t.match((await eventOn(ns, 'retried', EXCEEDED)).message, /image-timeout of 2s: .*cannot pull the image/);
  });

  t.test("the example's podFailurePolicy fails the Job with its first pod", async (t) => {
    t.match(await ns.kubectl(['apply', '-f', EXAMPLE]), { code: 0, stderr: /^$/ });
    await annotate(ns, 'Job', 'migrate', { 'image-timeout': '2s' });
    const failed = await once(ns, 'Job', 'migrate', (each) => conditionOf(each, 'Failed'));
    t.same([failed.status.failed, conditionOf(failed, 'Failed').reason], [1, 'PodFailurePolicy']);
  });

  t.test('a gated pod is left, and its time starts when the gate is lifted', async (t) => {
    const podSpec = { schedulingGates: [{ name: 'example.com/hold' }], ...NOWHERE };
    await ns.create(
      pod('gated', { podSpec, annotations: ours({ 'pending-timeout': '2s', 'pending-action': 'fail' }) }),
    );
    await assertLeft(t, ns, 'gated');
    const lifted = await ns.patch('Pod', 'gated', { spec: { schedulingGates: null } });
    t.ok(Date.parse(markOf(lifted, 'pending-deadline')) >= Date.parse(lifted.metadata.creationTimestamp) + 8000);
    await inPhase(ns, 'gated', 'Failed');
  });

  t.test('a long first run of an init container is left', async (t) => {
    await ns.create(pod('loading', { podSpec: init('sleep 3600') }));
    await once(ns, 'Pod', 'loading', shows(/"running"/));
    await shortenDeadline(ns, 'loading');
    await assertLeft(t, ns, 'loading');
  });

  t.test("never is left, whatever its namespace's timeouts", async (t) => {
    const annotations = ours({ 'pending-timeout': '1s', 'image-timeout': '1s' });
    const strict = await cluster.namespace({ mode: 'enforce', annotations });
    await strict.create(
      pod('patient', { image: UNREACHABLE_IMAGE, annotations: ours({ 'pending-timeout': 'never' }) }),
    );
    await pullFails(strict, 'patient');
    await assertLeft(t, strict, 'patient');
  });

  t.test('a pod restored with an old deadline is left', async (t) => {
    const annotations = ours({
      'pending-deadline': LONG_AGO,
      'last-progress': LONG_AGO,
      'pull-failing-since': LONG_AGO,
    });
    await ns.create(pod('restored', { image: UNREACHABLE_IMAGE, annotations }));
    await pullFails(ns, 'restored');
    await assertLeft(t, ns, 'restored');
  });

  t.test('a once-running pod that a restart of its sandbox sent back is left', async (t) => {
    const hangsNextTime = init('mkdir /state/ran || sleep 3600', {
      volumeMounts: [{ name: 'state', mountPath: '/state' }],
    });
    await ns.create(pod('rebooted', { podSpec: { ...hangsNextTime, volumes: [{ name: 'state', emptyDir: {} }] } }));
    await cluster.killSandbox(await inPhase(ns, 'rebooted', 'Running'));
    const initRunsAgain = ({
      status: {
        initContainerStatuses: [setup],
      },
    }) => setup.restartCount > 0 && setup.state.running;
    const { phase } = (await once(ns, 'Pod', 'rebooted', initRunsAgain)).status;
    // The kubelet of 1.30 goes on calling such a pod Running.
    const { minor } = await cluster.client.call('GET', '/version');
    if (parseInt(minor) >= 34) t.equal(phase, 'Pending');
    await annotate(ns, 'Pod', 'rebooted', { 'pending-timeout': '1s' });
    await assertLeft(t, ns, 'rebooted', { phase });
  });

  t.test('audit mode says what it would do, and leaves the pod', async (t) => {
    await audited.create(pod('watched', { image: UNREACHABLE_IMAGE, annotations: ours({ 'image-timeout': '1s' }) }));
    t.match((await eventOn(audited, 'watched', EXCEEDED)).message, /^Audit: pod\/watched would be failed because/);
    await assertLeft(t, audited, 'watched', { reason: 'ImagePullFailed' });
  });

  t.test('on defaults, a pod queuing for room is only reported', async (t) => {
    await ns.create(pod('queuing', { podSpec: main({ resources: { requests: { cpu: '9000' } } }) }));
    await once(ns, 'Pod', 'queuing', shows(/Insufficient cpu/));
    await shortenDeadline(ns, 'queuing');
    const { message } = await eventOn(ns, 'queuing', EXCEEDED);
    t.match(message, /Insufficient cpu.*left Pending: it may be queuing for room/);
    await assertLeft(t, ns, 'queuing', { reason: 'Unschedulable' });
  });

  t.test("on defaults, a Deployment's pod is only reported, and the report is cleared when it starts", async (t) => {
    const image = 'unreachable.invalid/web:1';
    await ns.create(deployment('web', { image, annotations: ours({ 'image-timeout': '1s' }) }));
    const { name } = (await firstPodOf(ns, 'web')).metadata;
    t.match((await eventOn(ns, 'web', EXCEEDED)).message, new RegExp(`^pod/${name} is stuck: .*left Pending`));
    await assertLeft(t, ns, name, { reason: 'ImagePullFailed' });
    await cluster.tagImage(image);
    await once(ns, 'Pod', name, (each) => each.status.phase === 'Running' && !conditionOf(each));
  });
});

await t.test("a silent kubelet's pod is only reported, and runs when the kubelet is back", async (t) => {
  await cluster.node.stop();
  const annotations = ours({ 'pending-timeout': '1s', 'pending-action': 'fail' });
  await ns.create(pod('unheard', { annotations, podSpec: { nodeName: cluster.node.name } }));
  t.match((await eventOn(ns, 'unheard', EXCEEDED)).message, /the kubelet on node node-1 is silent.*left Pending/);
  t.match(await ns.get('Pod', 'unheard'), { spec: { activeDeadlineSeconds: undefined }, status: { phase: 'Pending' } });

  await annotate(ns, 'Pod', 'unheard', { 'pending-action': 'report' });
  await cluster.node.start();
  await once(ns, 'Pod', 'unheard', (each) => each.status.phase === 'Running' && !conditionOf(each));
});

// The kubelet has just restarted, and so has looked at every pod afresh.
await t.test('failed pods stay Failed after their causes are cured', async (t) => {
  for (const name of Object.keys(CAUSES)) {
    const failed = await ns.get('Pod', name);
    t.same([failed.status.phase, conditionOf(failed).reason], ['Failed', CAUSES[name].reason], name);
    t.notOk(
      failed.status.containerStatuses?.some(({ containerID }) => containerID),
      `${name} never ran`,
    );
  }

  const { stdout } = await ns.kubectl(['get', 'pods', '--field-selector=status.phase=Failed']);
  t.match(stdout, /^unschedulable +0\/1 +PendingDeadlineExceeded /m);
  t.match(stdout, /^secret +0\/1 +ContainerStatusUnknown /m);
  t.equal((await ns.kubectl(['logs', 'init', '-c', 'setup'])).stdout, 'not ready\n', 'the logs are still there');
});
