// Who made an object and who set its lifetime, and what the history says of it afterwards.
import t from 'tap';
import { HISTORY_MAP, NAME } from '#dist/src/model/names.js';
import {
  configMap,
  deployment,
  ownerReference,
  pod,
  replicaSet,
  startCluster,
  startService,
} from '../support/index.js';
import { releaseWith } from '../support/named-kinds.js';
import {
  annotate,
  eventOn,
  eventually,
  firstPodOf,
  gone,
  laterDeadline,
  markOf,
  NOWHERE,
  once,
  ours,
  set,
} from '../support/outcomes.js';
import { bindRole } from '../support/rights.js';
import { tether, tetherJson } from '../support/tether.js';

t.setTimeout(400_000);
const cluster = await startCluster(t, { users: ['maker', 'setter', 'viewer'].map((name) => ({ name })) });
const service = await startService(
  t,
  cluster,
  await releaseWith(cluster, { lifetimeKinds: ['namespaces', 'configmaps'] }),
);

const FORGED = { 'created-by': 'somebody', 'set-by': 'somebody' };
const AS_US = { fieldManager: NAME };
const namesOn = (object) => [markOf(object, 'created-by'), markOf(object, 'set-by')];
const entriesOf = async (ns, amount) =>
  eventually(`${amount} entries`, async () => {
    const { entries } = (await tetherJson(['history', '-n', ns.name], cluster.env)).report;
    return entries.length >= amount && entries;
  });

async function team(annotations) {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours(annotations ?? {}) });
  for (const [user, role] of Object.entries({ maker: 'edit', setter: 'edit', viewer: 'view' }))
    await bindRole(cluster, user, role, ns.name);
  const [maker, setter, viewer] = ['maker', 'setter', 'viewer'].map((user) => cluster.as(user, ns.name));
  return { ns, maker, setter, viewer };
}

await t.test('side by side', { jobs: 4 }, async (t) => {
  t.test('created-by and set-by name who did it, whatever a request says', async (t) => {
    const { ns, maker, setter } = await team();
    for (const [kind, build] of Object.entries({ Pod: pod, Deployment: deployment })) {
      t.same(namesOn(await maker.create(build('a', set(FORGED)), AS_US)), ['maker', undefined], kind);
      t.same(namesOn(await annotate(setter, kind, 'a', { ttl: '1d' })), ['maker', 'setter']);
      for (const annotations of [ours(FORGED), ours({ 'created-by': null, 'set-by': null, 'keep-until': 'forever' })])
        t.same(namesOn(await maker.patch(kind, 'a', { metadata: { annotations } }, AS_US)), ['maker', 'setter']);
      t.same(namesOn(await maker.patch(kind, 'a', { metadata: { annotations: ours({ ttl: '2d' }) } }, AS_US)), [
        'maker',
        'maker',
      ]);
      const { annotations } = (await ns.get(kind, 'a')).metadata;
      t.same(namesOn(await setter.create(build('copy', { annotations }))), ['setter', 'setter'], 'a copy has its own');
    }
    t.same(namesOn(await setter.replace(deployment('a'))), ['maker', undefined], 'a replace keeps its creator');
    t.same(namesOn(await maker.create(configMap('a', set({ ...FORGED, ttl: '1d' })))), [undefined, 'maker']);
    t.same(namesOn(await maker.create(pod('ignored', set({ ...FORGED, ignore: 'true' })))), [undefined, undefined]);

    await maker.create(deployment('template', { podAnnotations: ours(FORGED) }));
    t.same(namesOn(await firstPodOf(ns, 'template')), [undefined, undefined], "a controller's pod has none");
    await maker.create(
      replicaSet(
        'smuggled',
        set(FORGED, { replicas: 0, ownerReferences: [ownerReference(await ns.get('Pod', 'a'), { controller: true })] }),
      ),
    );
    t.same(namesOn(await maker.patch('ReplicaSet', 'smuggled', { metadata: { ownerReferences: null } }, AS_US)), [
      undefined,
      undefined,
    ]);

    t.same(namesOn(await cluster.get('Namespace', ns.name)), ['admin', undefined]);
    const plain = await cluster.namespace({ annotations: ours(FORGED) });
    t.same(
      namesOn(await cluster.get('Namespace', plain.name)),
      [undefined, undefined],
      'one that is not managed has no creator',
    );
    t.same(namesOn(await annotate(cluster, 'Namespace', plain.name, { ...FORGED, 'default-ttl': '1d' })), [
      undefined,
      'admin',
    ]);
  });

  t.test('contact is inherited, is the creator if unset, and stays text', async (t) => {
    const { ns, maker } = await team();
    const contacts = async () =>
      (await tetherJson(['plan', '-n', ns.name], cluster.env)).report.actions.map(({ contact }) => contact);
    const hostile = 'ops\u001b[2J\nforged line';
    await maker.create(deployment('a', set({ ttl: '1h' })));
    await maker.create(deployment('b', set({ ttl: '2h', contact: hostile })));
    t.same(await contacts(), ['maker', hostile]);
    await annotate(cluster, 'Namespace', ns.name, { contact: ' #shop\n' });
    t.same(await contacts(), ['#shop', hostile]);
    t.match((await tether(['plan', '-n', ns.name], cluster.env)).stdout, 'ops\\u001b[2J\\u000aforged line');
    await t.rejects(annotate(ns, 'Deployment', 'a', { contact: 'x'.repeat(201) }), /longer than 200 characters/);
  });

  t.test('a tenant finds out what became of an object', async (t) => {
    const { ns, maker, setter, viewer } = await team();
    const run = (user, ...args) => tether([...args, '-n', ns.name], user.env);
    t.match(await run(viewer, 'history'), { code: 0, stdout: /nothing was deleted, failed or put to sleep\.\n$/ });
    const containers = [
      { name: 'main', image: 'localhost/busybox:1', resources: { requests: { cpu: '100m', memory: '32Mi' } } },
    ];
    await maker.create(deployment('web', { replicas: 2, podSpec: { containers } }));
    await maker.create(deployment('mine', { replicas: 0 }));
    await maker.remove('Deployment', 'mine');
    await once(ns, 'Deployment', 'web', ({ status }) => status.readyReplicas === 2);
    await maker.create(pod('stuck', set({ 'pending-timeout': '1s', 'pending-action': 'fail' }, { podSpec: NOWHERE })));
    await eventOn(ns, 'stuck', 'PendingDeadlineExceeded');
    await annotate(setter, 'Deployment', 'web', { ttl: new Date(Date.now() + 5000).toISOString() });
    await gone(ns, 'Deployment', 'web');

    const [failed, deleted] = await entriesOf(ns, 2);
    t.match(failed, { object: 'pod/stuck', action: 'fail', reason: 'Unschedulable', createdBy: 'maker' });
    t.same(deleted, {
      at: deleted.at,
      namespace: ns.name,
      object: 'deployment/web',
      action: 'delete',
      reason: 'TtlExpired',
      message: (await eventOn(ns, 'web', 'TtlExpired')).message,
      setting: 'ttl',
      source: 'deployment/web',
      createdBy: 'maker',
      setBy: 'setter',
      freed: { cpuCores: 0.2, memoryBytes: 64 * 2 ** 20 },
    });
    for (const user of [viewer, maker]) {
      const totals = /1 deleted, 1 failed, 0 put to sleep\. Requests freed: 0\.2 CPU, 64 MiB of memory\.\n$/;
      t.match(await run(user, 'history'), { code: 0, stdout: totals, stderr: /^$/ });
      t.match(await run(user, 'explain', 'deploy/web'), {
        code: 0,
        stdout:
          /was deleted because its ttl.*\n +Created by maker\. Its lifetime was last set by setter\. That freed 0\.2 CPU/,
      });
    }
    t.match(await run(viewer, 'history', 'deploy', 'web'), { stdout: /: 1 deleted, 0 failed/ });
    t.match(await run(viewer, 'explain', 'deploy/mine'), {
      code: 1,
      stderr: /there is no deployment\/mine.*has nothing on it/,
    });
    t.match(await tether(['history', '-A'], viewer.env), {
      code: 2,
      stderr: /the history across all namespaces: forbidden/,
    });
    t.match(await tether(['explain', 'deploy/web', '-n', 'default'], viewer.env), { code: 1, stderr: /forbidden/ });
    t.match(await tether(['history', '-A'], cluster.env), {
      code: 0,
      stdout: new RegExp(`${ns.name} +deployment/web +delete +maker +setter`),
    });
  });

  t.test('a history that is edited, filled or deleted breaks nothing, and is no deploy', async (t) => {
    const { ns, maker } = await team({ 'idle-ttl': '1d', 'default-ttl': 'configmaps=1s' });
    let made = 0;
    async function endOne() {
      const name = `pod-${made++}`;
      await maker.create(pod(name, set({ ttl: '1s' })));
      await gone(ns, 'Pod', name);
      await once(ns, 'ConfigMap', HISTORY_MAP, ({ data }) => data?.entries?.includes(`"pod/${name}"`));
      return (await entriesOf(ns, 1)).map(({ object }) => object);
    }
    await endOne();
    const { entries } = (await ns.get('ConfigMap', HISTORY_MAP)).data;
    const forged = { ...JSON.parse(entries), object: 'pod/\u001b[2J', createdBy: '\u0007' };
    const edited = { ...configMap(HISTORY_MAP), data: { entries: `${entries}oops\n${JSON.stringify(forged)}` } };
    t.match(await maker.kubectl(['apply', '-f', '-'], { input: edited }), { code: 0 });
    t.match((await tether(['history', '-n', ns.name], cluster.env)).stdout, /pod\/\\u001b\[2J +delete +\\u0007/);
    t.same(await endOne(), ['pod/pod-0', forged.object, 'pod/pod-1']);
    await laterDeadline(await cluster.namespace({ mode: 'enforce' }), 2);
    t.match(markOf(await cluster.get('Namespace', ns.name), 'last-deploy'), /pod\/pod-1 was created/);

    await maker.patch('ConfigMap', HISTORY_MAP, {
      data: { entries: '{\n'.repeat(250_000), more: 'x'.repeat(548_000) },
    });
    t.same(await endOne(), ['pod/pod-2']);
    await maker.remove('ConfigMap', HISTORY_MAP);
    t.same(await endOne(), ['pod/pod-3']);
    t.same((await ns.get('ConfigMap', HISTORY_MAP)).metadata.annotations, undefined, 'no default-ttl covers it');
  });
});

await t.test('what waits is written at a shutdown', async (t) => {
  const { ns } = await team();
  await ns.create(pod('last', set({ ttl: '1s' })));
  await eventually('its delete', () => service.logs.some(({ object, action }) => object === 'pod/last' && action), {
    interval: 20,
  });
  await service.stop();
  t.match(await ns.get('ConfigMap', HISTORY_MAP), { data: { entries: /pod\/last/ } });
});
