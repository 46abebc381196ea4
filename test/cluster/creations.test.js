import t from 'tap';
import { MARKS } from '#dist/src/model/names.js';
import { must } from '../support/command-line.js';
import { deployment, IMAGE, job, ownerReference, pod, startCluster, startService } from '../support/index.js';
import { chartOf, yamlOf } from '../support/manifest-chart.js';
import {
  annotate,
  eventOn,
  eventually,
  firstPodOf,
  gone,
  inPhase,
  isLive,
  laterDeadline,
  markOf,
  once,
  ours,
} from '../support/outcomes.js';
import { tether } from '../support/tether.js';

t.setTimeout(600_000);
const cluster = await startCluster(t);
const service = await startService(t, cluster);
const CREATIONS = { annotations: ours({ 'creations-ttl': '1s' }) };

/** Lets the default account of `home` do this to pods and parents in `ns`. */
async function allow(ns, verbs, home = ns) {
  await must(ns.kubectl, `create role runner --verb=${verbs} --resource=pods,jobs,deployments,secrets`);
  await must(ns.kubectl, `create rolebinding runner --role=runner --serviceaccount=${home.name}:default`);
  const ask = ['auth', 'can-i', 'create', 'pods', `--as=system:serviceaccount:${home.name}:default`];
  await eventually('the rights to hold', async () => (await ns.kubectl(ask)).code === 0);
  return ns;
}

const stage = async (verbs = '*', mode = 'enforce') => allow(await cluster.namespace({ mode }), verbs);

/** The clients of a process in this pod: they have the token that its kubelet would mount. */
async function inside(ns, name, target = ns) {
  const { stdout } = await ns.kubectl([
    'create',
    'token',
    'default',
    '--bound-object-kind=Pod',
    `--bound-object-name=${name}`,
  ]);
  const token = stdout.trim();
  const kubectl = (args, options) => target.kubectl([`--token=${token}`, ...args], options);
  return {
    kubectl,
    create: (input) => must(kubectl, 'create -f -', { input }),
    helm: (args) => target.helm([`--kube-token=${token}`, ...args]),
    helm3: (args) => target.helm3([`--kube-token=${token}`, ...args]),
  };
}

const namesOf = async (ns, kind) =>
  (await ns.list(kind)).filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);

await t.test('side by side', async (t) => {
  t.jobs = 10;

  t.test('keep says that nothing ends a creation now, while its creator runs', async (t) => {
    const ns = await stage();
    await ns.create(pod('runner', CREATIONS));
    await (await inside(ns, 'runner')).create(pod('made'));
    t.match(await tether(['keep', 'pod/made', '2h', '-n', ns.name], cluster.env), {
      code: 0,
      stdout: /^pod\/made has \S+keep-until=\S+\. No lifetime of its own ends it now\.\n/,
    });
  });

  t.test('what a pod made goes after it, and nothing else does', async (t) => {
    const ns = await stage();
    const bystander = await ns.create(pod('bystander'));
    await ns.create(pod('runner', CREATIONS));
    const runner = await inside(ns, 'runner');
    const { stderr } = await runner.kubectl([
      'run',
      'made',
      `--image=${IMAGE}`,
      '--overrides={"spec":{"terminationGracePeriodSeconds":1}}',
    ]);
    const [, keep] =
      /this pod will be deleted 1s after the end of pod\/runner, which made it\. To keep it: kubectl (.*)/.exec(stderr);
    await runner.create(job('made'));
    await runner.create(pod('owned', { ownerReferences: [ownerReference(bystander, {})] }));
    await runner.create(pod('named-owner', { annotations: ours({ owner: 'pod/later' }) }));
    for (const name of ['kept', 'adopted']) await runner.create(pod(name));
    await must(cluster.kubectl, keep.replace('pod/made', 'pod/kept'));
    await runner.create(pod('unmarked'));
    await must(ns.kubectl, 'annotate pod/unmarked kube-tether.io/made-by-');
    await must(ns.kubectl, 'apply -f -', { input: { ...pod('adopted'), spec: undefined } });
    await must(runner.kubectl, 'apply -f -', { input: pod('applied') });
    await must(runner.kubectl, 'apply --server-side -f -', { input: pod('server-side') });

    const chart = chartOf(t, yamlOf(deployment('{{ .Release.Name }}', { replicas: 0 })));
    for (const helm of ['helm', 'helm3']) await must(runner[helm], `install ${helm} ${chart}`);

    const { stdout } = await tether(['explain', 'job/made', '-n', ns.name], cluster.env);
    t.match(stdout, 'job/made will be deleted 1s after the end of pod/runner, which made it. To keep it:');
    t.ok((await isLive(ns, 'Pod', 'made')) && (await isLive(ns, 'Job', 'made')), 'they stay while it lives');

    // Meanwhile nothing goes, so the service finds a live pod of the creator's name.
    await annotate(cluster, 'Namespace', ns.name, { ignore: 'true' });
    await ns.remove('Pod', 'runner', { gracePeriodSeconds: 0 });
    await ns.create(pod('runner', CREATIONS));
    await annotate(cluster, 'Namespace', ns.name, { ignore: null, 'expiry-notice': '1s' });
    await Promise.all([gone(ns, 'Pod', 'made'), gone(ns, 'Job', 'made')]);
    await eventOn(ns, 'made', 'CreatorEnded', /pod\/runner, which made it, is gone/);
    await (await inside(ns, 'runner')).create(pod('second'));
    t.ok(markOf(await ns.get('Pod', 'second'), 'made-by'));

    await laterDeadline(ns, 3);
    const stay = [
      'adopted',
      'applied',
      'bystander',
      'kept',
      'named-owner',
      'owned',
      'runner',
      'second',
      'server-side',
      'unmarked',
    ];
    t.same(
      (await namesOf(ns, 'Pod')).filter((name) => !name.startsWith('control-')),
      stay,
    );
    t.same(await namesOf(ns, 'Deployment'), ['helm', 'helm3']);
  });

  t.test('a Job hands the setting to its pod, whose end counts though it is not deleted', async (t) => {
    const ns = await stage();
    await ns.create(job('ci', CREATIONS));
    const { name } = (await firstPodOf(ns, 'ci')).metadata;
    await inPhase(ns, name, 'Running');
    await (await inside(ns, name)).create({ ...pod(), metadata: { generateName: 'made-', labels: { app: 'made' } } });
    const made = (await firstPodOf(ns, 'made')).metadata.name;
    await ns.patch('Pod', name, { status: { phase: 'Succeeded' } }, { subresource: 'status' });
    await gone(ns, 'Pod', made);
    t.ok(await eventOn(ns, made, 'CreatorEnded', /which made it, has ended/));
  });

  t.test('no mark without the setting, without the right to delete, or in another namespace', async (t) => {
    const [ns, weak] = await Promise.all([stage(), stage('create,get')]);
    const far = await allow(await cluster.namespace({ mode: 'enforce' }), '*', ns);
    await Promise.all([
      ns.create(pod('plain')),
      ...[ns, weak, far].map((each) => each.create(pod('runner', CREATIONS))),
    ]);
    for (const [home, creator, target] of [
      [ns, 'plain', ns],
      [weak, 'runner', weak],
      [ns, 'runner', far],
    ]) {
      await (await inside(home, creator, target)).create(pod('made'));
      t.equal(markOf(await target.get('Pod', 'made'), 'made-by'), undefined);
    }
  });

  t.test('a copied or edited mark is discarded, and a forged one takes the right to delete', async (t) => {
    const [ns, weak] = await Promise.all([stage(), stage('create,get,patch')]);
    await ns.create(pod('runner', CREATIONS));
    await (await inside(ns, 'runner')).create(pod('made'));
    const mark = markOf(await ns.get('Pod', 'made'), 'made-by');
    for (const builder of [pod, job]) {
      const copy = await ns.create(builder('copy', { annotations: ours({ 'made-by': mark }) }));
      t.equal(markOf(copy, 'made-by'), undefined);
      t.equal(markOf(await annotate(ns, copy.kind, 'copy', { 'made-by': mark }), 'made-by'), undefined);
    }
    t.equal(markOf(await annotate(ns, 'Pod', 'made', { 'made-by': mark.replace('runner', 'other') }), 'made-by'), mark);

    await weak.create(pod('app'));
    const forge = ['annotate', 'pod/app', `${MARKS.madeBy}=${mark}`, '--field-manager=kube-tether'];
    t.match(
      (await (await inside(weak, 'app')).kubectl(forge)).stderr,
      /made-by can get pod\/app deleted, and .* may not/,
    );
  });

  t.test('audit says so, and deletes nothing', async (t) => {
    const ns = await stage('*', 'audit');
    await ns.create(pod('runner', CREATIONS));
    await (await inside(ns, 'runner')).create(pod('made'));
    await ns.remove('Pod', 'runner');
    await eventOn(ns, 'made', 'CreatorEnded', /^Audit: pod\/made would be deleted/);
    t.ok(await isLive(ns, 'Pod', 'made'));
  });
});

await t.test('a creator that went while the service was down is found gone', async (t) => {
  const ns = await stage();
  await ns.create(pod('runner', CREATIONS));
  await (await inside(ns, 'runner')).create(deployment('made'));
  await once(ns, 'Deployment', 'made', (each) => markOf(each, 'made-by'));
  await service.stop();
  await ns.remove('Pod', 'runner', { gracePeriodSeconds: 0 });
  await service.restart();
  t.ok(await gone(ns, 'Deployment', 'made'));
});
