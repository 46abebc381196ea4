import t from 'tap';
import { NAME } from '#dist/src/model/names.js';
import {
  correct,
  ENDLESS_INIT,
  fillQuota,
  jobCondition,
  NO_ACCOUNT,
  ONCE,
  operatorsPod,
  patchPodStatus,
} from '../support/batch.js';
import {
  cronJob,
  IMAGE,
  job,
  pod,
  recordDeletions,
  startCluster,
  startService,
  statefulSet,
  UNREACHABLE_IMAGE,
} from '../support/index.js';
import { chartOf, yamlOf } from '../support/manifest-chart.js';
import {
  annotate,
  conditionOf,
  eventOn,
  eventually,
  firstPodOf,
  gone,
  inPhase,
  isLive,
  laterDeadline,
  once,
  ours,
} from '../support/outcomes.js';
import { tether, tetherJson } from '../support/tether.js';
import { FAST_CONTROLLERS, pinOnePod, podsOf, runningPods } from '../support/trees.js';

t.setTimeout(600_000);
const cluster = await startCluster(t, { controllerManagerFlags: FAST_CONTROLLERS });
const service = await startService(t, cluster);

const DEADLINE = 'PendingDeadlineExceeded';
const FAIL_FAST = { 'pending-timeout': '3s', 'pending-action': 'fail-fast' };
const MISSING = { image: UNREACHABLE_IMAGE };
const [SUCCEEDS, FAILS] = [{ command: ['true'] }, { command: ['false'], spec: { backoffLimit: 0 } }];

const namespaceWith = (settings, mode = 'enforce') => cluster.namespace({ mode, annotations: ours(settings) });
const isFailing = async (ns, name) => conditionOf(await ns.get('Job', name), 'FailureTarget') !== undefined;
const explain = async (ns, object) => (await tether(['explain', object, '-n', ns.name], cluster.env)).stdout;
const reported = (ns, name, reason) => once(ns, 'Pod', name, (each) => conditionOf(each)?.reason === reason);

await t.test('batch work', { jobs: 20 }, async (t) => {
  t.test('a Job with a missing image fails after one pod, and says why', async (t) => {
    const ns = await namespaceWith(FAIL_FAST);
    const deletions = await recordDeletions(t, ns);
    const created = await ns.create(job('backup', MISSING));
    t.match(await jobCondition(ns, 'backup', 'Failed'), { reason: 'JobCannotStart', message: UNREACHABLE_IMAGE });
    t.equal((await deletions.podsOf(created)).length, 1);
    t.match(await podsOf(ns, 'backup'), [{ status: { phase: 'Failed' } }], 'the pod stays as evidence');
    await eventOn(
      ns,
      'backup',
      DEADLINE,
      /^job\/backup was failed because pod\/backup-\w+ did not start.*is set by namespace/,
    );
    t.match((await ns.kubectl(['describe', 'job', 'backup'])).stdout, `cannot pull the image "${UNREACHABLE_IMAGE}"`);
  });

  for (const helm of ['helm3', 'helm']) {
    t.test(`as a hook it fails an upgrade by ${helm}`, async (t) => {
      const ns = await namespaceWith(FAIL_FAST);
      const chart = chartOf(t, yamlOf(job('migrate', { ...MISSING, annotations: { 'helm.sh/hook': 'pre-upgrade' } })));
      t.match(await ns[helm](['install', 'web', chart]), { code: 0 });
      const { code, stderr } = await ns[helm](['upgrade', 'web', chart, '--timeout=2m']);
      const pods = await podsOf(ns, 'migrate');
      t.comment(
        `it ended ${Date.now() - Date.parse(conditionOf(pods[0]).lastTransitionTime)} ms after the pod was failed`,
      );
      t.match({ code, stderr }, { code: 1, stderr: /pre-upgrade hooks failed[^]*(JobCannotStart|Job Failed)/ });
      t.equal(pods.length, 1);
    });
  }

  t.test('a Job with one stuck pod among running ones keeps those', async (t) => {
    const ns = await namespaceWith(FAIL_FAST);
    const podSpec = { schedulingGates: [{ name: 'example.com/test' }] };
    await ns.create(job('workers', { replicas: 3, podSpec }));
    const pods = await eventually(
      'three pods',
      async () => (await podsOf(ns, 'workers')).at(2) && podsOf(ns, 'workers'),
    );
    const [stuck, ...workers] = pods.map(({ metadata }) => metadata.name);
    const ungate = { op: 'remove', path: '/spec/schedulingGates' };
    for (const name of workers) await ns.patch('Pod', name, [ungate]);
    await runningPods(ns, 'workers', 2);
    await ns.patch('Pod', stuck, [
      ungate,
      { op: 'replace', path: '/spec/containers/0/image', value: UNREACHABLE_IMAGE },
    ]);
    await inPhase(ns, stuck, 'Failed');
    await laterDeadline(ns, 2);
    t.notOk(await isFailing(ns, 'workers'));
    for (const name of workers) t.ok(await isLive(ns, 'Pod', name));
  });

  t.test('a Forbid CronJob with a missing account is reported, and under fail-fast runs again', async (t) => {
    const ns = await namespaceWith({ 'pending-timeout': '2s' });
    // Each of the two schedules has a time that was missed, so that no test waits for the minute to turn.
    const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000);
    const spec = { concurrencyPolicy: 'Forbid', timeZone: 'UTC', schedule: `${minutesAgo(3).getUTCMinutes()} * * * *` };
    const nightly = cronJob('nightly', { podSpec: NO_ACCOUNT });
    await ns.create({ ...nightly, spec: { ...nightly.spec, ...spec } });
    await ns.patch('CronJob', 'nightly', { status: { lastScheduleTime: minutesAgo(10) } }, { subresource: 'status' });
    await ns.patch('CronJob', 'nightly', { spec: { suspend: false } });
    const [{ name }] = (await once(ns, 'CronJob', 'nightly', ({ status }) => status.active)).status.active;
    await ns.patch('CronJob', 'nightly', { spec: { schedule: '* * * * *' } });

    const cause = /serviceaccount "missing" not found/;
    t.match((await eventOn(ns, 'nightly', DEADLINE, cause)).message, /is stuck: .*fail-fast would fail it/);
    t.match(await explain(ns, 'cj/nightly'), /will be reported because it could create no pod.*"missing" not found/);
    t.notOk(await isFailing(ns, name));
    t.equal((await ns.list('Job')).length, 1, 'meanwhile it blocks the next run');

    await annotate(cluster, 'Namespace', ns.name, { 'pending-action': 'fail-fast' });
    t.match(await jobCondition(ns, name, 'Failed'), { reason: 'NoPodCreated', message: cause });
    await eventually('the next run', async () => (await ns.list('Job')).some(({ metadata }) => metadata.name !== name));
    await ns.patch('CronJob', 'nightly', { spec: { suspend: true } });
  });

  t.test('a Job that queues, is suspended or opts out in its template is never failed', async (t) => {
    const [ns, full] = await Promise.all([namespaceWith(FAIL_FAST), namespaceWith(FAIL_FAST)]);
    await fillQuota(full);
    await full.create(job('queued'));
    const podLabels = ours({ exclusive: 'db' });
    await ns.create(pod('holder', { labels: podLabels }));
    await ns.create(job('next', { podLabels }));
    await ns.create(job('suspended', { podSpec: NO_ACCOUNT, spec: { suspend: true } }));
    await ns.create(job('patient', { podSpec: NO_ACCOUNT, podAnnotations: ours({ 'pending-timeout': 'never' }) }));
    await eventOn(full, 'queued', DEADLINE, /exceeded quota.*queuing for its quota/);
    await eventOn(ns, 'next', DEADLINE, /pod\/holder holds the lock.*queuing for its exclusive key/);
    await laterDeadline(ns, 4);
    for (const name of ['next', 'suspended', 'patient']) t.notOk(await isFailing(ns, name), name);
    t.notOk(await isFailing(full, 'queued'));

    await full.create(job('brief', { annotations: ours({ 'pending-timeout': '1s', ttl: '8s' }) }));
    await eventOn(full, 'brief', DEADLINE);
    await t.resolves(gone(full, 'Job', 'brief'), 'a report holds up no lifetime');
  });

  t.test('a complete Job goes after its pods, and one that failed or would run again stays', async (t) => {
    const ns = await namespaceWith({ 'job-ttl': '5s', 'failed-ttl': '1h' });
    const deletions = await recordDeletions(t, ns);
    const owner = await ns.create(cronJob('nightly'));
    const tracked = { 'argocd.argoproj.io/tracking-id': `shop:batch/Job:${ns.name}/argo` };
    await ns.create(job('failed', FAILS));
    await ns.create(job('scheduled', { ...SUCCEEDS, owner }));
    await ns.create(job('argo', { ...SUCCEEDS, annotations: tracked }));
    t.match(await ns.helm(['install', 'web', chartOf(t, yamlOf(job('released', SUCCEEDS)))]), { code: 0 });
    await jobCondition(ns, 'failed', 'Failed');
    for (const name of ['scheduled', 'argo', 'released']) await jobCondition(ns, name, 'Complete');

    const complete = await ns.create(job('complete', { ...SUCCEEDS, replicas: 2 }));
    t.same(await deletions.outlived(complete), []);
    await eventOn(ns, 'complete', 'JobExpired', /it is complete and its job-ttl of 5s is over/);
    await laterDeadline(ns, 1);
    for (const name of ['failed', 'scheduled', 'argo', 'released']) t.ok(await isLive(ns, 'Job', name), name);
    t.match(
      await explain(ns, 'job/failed'),
      /\(in 5\dm.*\): job\/failed will be deleted because it has failed and its failed-ttl/,
    );
    const { stderr } = await ns.kubectl(['annotate', 'job/released', 'kube-tether.io/job-ttl=1s']);
    t.match(stderr, 'job-ttl means nothing on a Job that Helm would create and run again');
  });

  t.test("an operator's finished pod goes where its kind is named, counted from its end", async (t) => {
    const ns = await namespaceWith({ 'finished-ttl': '4s', 'finished-owners': 'workflows.argoproj.io' });
    await ns.create(operatorsPod('tekton', { ...SUCCEEDS, apiVersion: 'tekton.dev/v1', kind: 'TaskRun' }));
    await ns.create(operatorsPod('namesake', { ...SUCCEEDS, apiVersion: 'example.com/v1' }));
    await ns.create(operatorsPod('step'));
    const { status } = await inPhase(ns, 'step', 'Running');
    await laterDeadline(ns, 5);
    const finishedAt = new Date(Math.floor(Date.now() / 1000) * 1000);
    const containerStatuses = [{ ...status.containerStatuses[0], state: { terminated: { exitCode: 0, finishedAt } } }];
    await patchPodStatus(ns, 'step', { phase: 'Succeeded', containerStatuses });
    const { firstTimestamp } = await eventOn(ns, 'step', 'FinishedExpired');
    t.ok(Date.parse(firstTimestamp) - finishedAt >= 4000);
    await gone(ns, 'Pod', 'step');
    for (const name of ['tekton', 'namesake']) t.ok(await isLive(ns, 'Pod', name), name);
  });

  t.test('an init container past its init-timeout ends in the pending-action', async (t) => {
    const ns = await namespaceWith({ 'init-timeout': '2s', 'pending-action': 'fail-fast' });
    await ns.create(job('migrate', { podSpec: ENDLESS_INIT }));
    await ns.create(statefulSet('replica', { podSpec: ENDLESS_INIT }));
    t.match(
      (await jobCondition(ns, 'migrate', 'Failed')).message,
      'init-timeout of 2s: init container "wait" has not ended',
    );
    t.match(await reported(ns, 'replica-0', 'InitContainerRunning'), { status: { phase: 'Pending' } });
  });

  t.test('a corrected StatefulSet runs by itself, and no pod that has started is touched', async (t) => {
    const ns = await namespaceWith(FAIL_FAST);
    const containers = [
      { name: 'main', ...MISSING },
      { name: 'started', image: IMAGE },
    ];
    const kept = {
      manual: { spec: { updateStrategy: { type: 'OnDelete' } } },
      staged: { spec: { updateStrategy: { rollingUpdate: { partition: 1 } } } },
      partly: { podSpec: { containers } },
    };
    const sets = { ...kept, db: { replicas: 2 } };
    for (const [name, options] of Object.entries(sets)) await ns.create(statefulSet(name, { ...MISSING, ...options }));
    const before = {};
    for (const name of Object.keys(sets)) {
      before[name] = await reported(ns, `${name}-0`, 'ImagePullFailed');
      await correct(ns, 'StatefulSet', name);
    }
    await runningPods(ns, 'db', 2);
    await eventOn(
      ns,
      'db',
      DEADLINE,
      /pod\/db-0 is being failed because it is of an outdated revision of statefulset\/db/,
    );
    await eventOn(ns, 'manual', DEADLINE, new RegExp(`kubectl delete -n ${ns.name} pod/manual-0`));
    await laterDeadline(ns, 2);
    for (const name of Object.keys(kept)) {
      const { metadata, spec } = await ns.get('Pod', `${name}-0`);
      t.same([metadata.uid, spec.activeDeadlineSeconds], [before[name].metadata.uid, undefined], name);
    }
  });

  t.test('with no partition, it comes back corrected once the controller has stopped counting it', async (t) => {
    const ns = await namespaceWith(FAIL_FAST);
    await ns.create(statefulSet('db', { ...MISSING, spec: { updateStrategy: { type: 'RollingUpdate' } } }));
    await reported(ns, 'db-0', 'ImagePullFailed');
    // Unpinned, the failed pod races the set's status, and often comes back from the old template.
    const unpin = await pinOnePod(ns, 'db');
    await correct(ns, 'StatefulSet', 'db');
    const failed = await once(ns, 'Pod', 'db-0', ({ metadata }) => metadata.deletionTimestamp);
    t.match([failed.status.phase, conditionOf(failed).reason], ['Failed', 'OutdatedRevision']);
    await once(ns, 'StatefulSet', 'db', ({ status }) => !status.currentReplicas);
    await unpin();
    const [{ spec }] = await runningPods(ns, 'db', 1);
    t.equal(spec.containers[0].image, IMAGE);
  });

  t.test('plan foretells each action, and a pause holds it', async (t) => {
    const ns = await cluster.namespace({ annotations: ours({ ...FAIL_FAST, 'job-ttl': '1s', 'failed-ttl': '1h' }) });
    await ns.create(job('image', MISSING));
    await ns.create(job('account', { podSpec: NO_ACCOUNT }));
    await ns.create(job('complete', SUCCEEDS));
    const { name } = (await firstPodOf(ns, 'image')).metadata;
    await once(ns, 'Pod', name, ({ status }) => status.containerStatuses);
    await Promise.all([eventOn(ns, 'account', 'FailedCreate'), jobCondition(ns, 'complete', 'Complete')]);
    const { actions } = (await tetherJson(['plan', '-n', ns.name], cluster.env)).report;
    t.same(actions.map(({ object, action, reason }) => `${object} ${action} ${reason}`).sort(), [
      'job/account delete JobExpired',
      'job/account fail NoPodCreated',
      'job/complete delete JobExpired',
      'job/image delete JobExpired',
      'job/image fail JobCannotStart',
      `pod/${name} fail ImagePullFailed`,
    ]);

    t.match(await tether(['pause', '-n', ns.name], cluster.env), { code: 0 });
    await cluster.patch('Namespace', ns.name, { metadata: { labels: ours({ mode: 'enforce' }) } });
    await Promise.all(['account', 'complete', name].map((each) => eventOn(ns, each, 'Paused')));
    for (const each of ['image', 'account']) t.notOk(await isFailing(ns, each), each);
    t.ok(await isLive(ns, 'Job', 'complete'));

    const { overdue } = (await tetherJson(['resume', '-n', ns.name, '--yes'], cluster.env)).report;
    t.same(overdue.map(({ object }) => object).sort(), ['job/account', 'job/complete', 'job/image', `pod/${name}`]);
    t.match(await jobCondition(ns, 'account', 'Failed'), { reason: 'NoPodCreated' });
    t.match(await jobCondition(ns, 'image', 'Failed'), { reason: 'JobCannotStart' });
    await gone(ns, 'Job', 'complete');
  });

  t.test('under audit each is announced, and nothing is done', async (t) => {
    const ns = await namespaceWith({ ...FAIL_FAST, 'job-ttl': '1s' }, 'audit');
    await ns.create(job('image', MISSING));
    await ns.create(job('account', { podSpec: NO_ACCOUNT }));
    await ns.create(job('complete', SUCCEEDS));
    await eventOn(ns, 'image', DEADLINE, /^Audit: job\/image would be failed because pod\/image-\w+ did not start/);
    await eventOn(ns, 'account', DEADLINE, /^Audit: job\/account would be failed because it could create no pod/);
    await eventOn(ns, 'complete', 'JobExpired', /^Audit: job\/complete would be deleted/);
    for (const name of ['image', 'account']) t.notOk(await isFailing(ns, name), name);
    t.ok(await isLive(ns, 'Job', 'complete'));
  });

  t.test('with none of the new keys, nothing more is deleted or failed', async (t) => {
    const ns = await namespaceWith({ 'pending-timeout': '2s', 'finished-ttl': '1s' });
    await ns.create(job('image', MISSING));
    await ns.create(job('account', { podSpec: NO_ACCOUNT }));
    await ns.create(job('complete', SUCCEEDS));
    await ns.create(job('failed', FAILS));
    await ns.create(operatorsPod('step', SUCCEEDS));
    await ns.create(pod('init', { podSpec: { ...ENDLESS_INIT, ...ONCE } }));
    await ns.create(statefulSet('db', MISSING));
    await reported(ns, 'db-0', 'ImagePullFailed');
    await correct(ns, 'StatefulSet', 'db');
    await reported(ns, 'db-0', 'OutdatedRevision');
    t.match(await explain(ns, 'sts/db'), `To replace it:\n      kubectl delete -n ${ns.name} pod/db-0`);
    await inPhase(ns, (await firstPodOf(ns, 'image')).metadata.name, 'Failed');
    await laterDeadline(ns, 3);

    for (const name of ['image', 'account']) t.notOk(await isFailing(ns, name), name);
    for (const name of ['complete', 'failed']) t.equal((await podsOf(ns, name)).length, 1, name);
    for (const name of ['step', 'init', 'db-0']) t.notOk((await ns.get('Pod', name)).spec.activeDeadlineSeconds, name);
  });
});

await t.test("without the right to a Job's status, it reports the Job and names the right", async (t) => {
  const { rules, metadata } = await cluster.get('ClusterRole', `test-${NAME}`);
  await cluster.patch('ClusterRole', metadata.name, {
    rules: rules.filter(({ resources }) => !resources.includes('jobs/status')),
  });
  const mayPatch = [
    'auth',
    'can-i',
    'patch',
    'jobs',
    '--subresource=status',
    `--as=system:serviceaccount:${NAME}:${NAME}`,
  ];
  await eventually('the right to go', async () => (await cluster.kubectl(mayPatch)).code === 1);

  const ns = await namespaceWith({ 'pending-timeout': '2s' });
  await ns.create(job('old', { podSpec: NO_ACCOUNT }));
  await ns.create(job('new', { podSpec: NO_ACCOUNT, annotations: ours({ 'pending-action': 'fail-fast' }) }));
  await eventOn(ns, 'old', DEADLINE, /is stuck: .*"missing" not found/);
  await eventOn(ns, 'new', DEADLINE, /failing it was refused: .*cannot patch resource "jobs\/status"/);
  t.equal((await service.metrics()).sum('kube_tether_actions_total', { result: 'refused' }), 1);
});
