// Each heading of docs/troubleshooting.md is a part of a message that a user gets. This brings each about.
import t from 'tap';
import { describeRefusal } from '#dist/src/features/teardown/messages.js';
import { judgeLeaderlessDelete } from '#dist/src/features/teardown/outage.js';
import { FINALIZER } from '#dist/src/model/names.js';
import { deployment, pod, startCluster, startService } from '../support/index.js';
import { chartOf, yamlOf } from '../support/manifest-chart.js';
import { templateArgs } from '../support/manifests.js';
import { headingsIn, page, read } from '../support/manual.js';
import { eventOn, NOWHERE, ours, set } from '../support/outcomes.js';
import { grant } from '../support/rights.js';
import { tether } from '../support/tether.js';
import { pinOnePod, runningPods } from '../support/trees.js';

const cluster = await startCluster(t, { users: [{ name: 'editor' }] });
const service = await startService(t, cluster);
await grant(cluster, 'editor', [{ verbs: ['get', 'patch'], resources: ['*'] }]);

const said = async (command) => (await command).stderr;
const told = async (ns, name, reason) => (await eventOn(ns, name, reason)).message;
const create = (ns, object) => said(ns.kubectl(['create', '-f-'], { input: object }));
const chart = chartOf(t, `{{ if not .Values.empty }}\n${yamlOf(deployment('web'))}\n{{ end }}`);
const parent = { kind: 'Deployment', name: 'web', namespace: 'shop', finalizers: [FINALIZER] };

async function annotating(ns, entry, client = ns) {
  await ns.create(deployment('web', { replicas: 0 }));
  return said(client.kubectl(['annotate', 'deployment/web', '-n', ns.name, `kube-tether.io/${entry}`]));
}

/** Helm 3 has installed `web`, and a pod keeps that terminating after Helm's `step`. */
async function terminating(ns, step = ['uninstall', 'web']) {
  await ns.helm3(['install', 'web', chart]);
  await runningPods(ns, 'web', 1);
  await pinOnePod(ns, 'web');
  await ns.helm3(step);
  return (await eventOn(ns, 'web', 'WaitingForPods', /pin/)).message;
}

// Each gives the text that a user sees, and gets an enforced namespace of its own.
const WHILE_UP = {
  'is held by the finalizer': terminating,
  async 'is still terminating, waiting for'(ns) {
    await terminating(ns);
    return said(ns.helm(['install', 'web', chart, '--take-ownership']));
  },
  async 'invalid ownership metadata'(ns) {
    await terminating(ns);
    return said(ns.helm3(['install', 'web', chart]));
  },
  async 'no Deployment with the name "web" found'(ns) {
    await terminating(ns, ['upgrade', 'web', chart, '--set=empty=true']);
    return said(ns.helm3(['rollback', 'web', '1']));
  },
  'so nothing new may be created for it': (ns) =>
    create(ns, pod('copy', { owner: { ...deployment('gone'), metadata: { name: 'gone', uid: 'none' } } })),
  async 'may be live, and'(ns) {
    await ns.create(pod('first', { labels: ours({ exclusive: 'db' }) }));
    return create(ns, pod('second', { labels: ours({ exclusive: 'db' }) }));
  },
  async 'has been asleep since'(ns) {
    const web = await ns.create(deployment('web', set({ ttl: '1s', sleep: '1d' })));
    await eventOn(ns, 'web', 'Asleep');
    return (await tether(['explain', `deployment/${web.metadata.name}`, '-n', ns.name], cluster.env)).stdout;
  },
  async 'did not start within its'(ns) {
    await ns.create(pod('app', set({ 'pending-timeout': '1s' }, { podSpec: NOWHERE })));
    return told(ns, 'app', 'PendingDeadlineExceeded');
  },
  'this scratch pod will be deleted': (ns) =>
    said(ns.kubectl(['run', 'shell', '-i', '--attach=false', '--image=busybox'])),
  async 'It is held, since'(ns) {
    await tether(['pause', '-n', ns.name], cluster.env);
    await ns.create(pod('app', set({ ttl: '1s' })));
    return told(ns, 'app', 'Paused');
  },
  async 'this change brings forward the end of'(ns) {
    await ns.create(deployment('web', { replicas: 0 }));
    await ns.create(deployment('marker', set({ ttl: '1h' }, { replicas: 0 })));
    await eventOn(ns, 'marker', 'TtlSet');
    return said(ns.kubectl(['annotate', 'namespace', ns.name, 'kube-tether.io/default-ttl=1h']));
  },
  'it has already passed': (ns) => annotating(ns, 'ttl=2020-01-01'),
  'a duration does not say from when': (ns) => annotating(ns, 'keep-until=1w'),
  'may not delete it': (ns) => annotating(ns, 'ttl=1h', cluster.as('editor')),
  'image.repository is required': () => said(cluster.helm(templateArgs())),

  // Other tests bring these about, at the cost of a wait or a real kubelet.
  'no replica of kube-tether leads': () => judgeLeaderlessDelete(parent).denial.message,
  'The update that would remove our finalizer': () => describeRefusal(parent, 'no'),
  'whose kubelet is silent': () => read('src/features/teardown/messages.ts').match(/`is on node .*`/g),
  'its certificate is not trusted': () => read('src/kube/kubelets.ts').match(/new Error\(.*\)/g),
};

// These share a namespace in which Helm has installed `web`.
const WHILE_DOWN = {
  'failed calling webhook "kube-tether-is-down': (ns) => said(ns.kubectl(['delete', 'deployment/web'])),
  'failed to delete release': (ns) => said(ns.helm(['uninstall', 'web'])),
  'failed calling webhook "exclusive.kube-tether.io"': (ns) =>
    create(ns, pod('first', { labels: ours({ exclusive: 'db' }) })),
};

t.test('every heading is tried', async (t) => {
  t.same(
    headingsIn(page('troubleshooting'), '###').sort(),
    Object.keys({ ...WHILE_UP, ...WHILE_DOWN })
      .map((words) => `\`${words}\``)
      .sort(),
  );
});

t.test('while the service runs', { jobs: 4 }, async (t) => {
  for (const [words, bringAbout] of Object.entries(WHILE_UP)) {
    t.test(words, async (t) => t.match(String(await bringAbout(await cluster.namespace({ mode: 'enforce' }))), words));
  }
});

t.test('while it is down', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  await ns.helm(['install', 'web', chart]);
  await service.kill();
  for (const [words, bringAbout] of Object.entries(WHILE_DOWN)) t.match(await bringAbout(ns), words, words);

  t.match(await tether(['free', '-n', ns.name, '--yes'], cluster.env), { code: 0 });
  t.match(await ns.helm(['uninstall', 'web']), { code: 0 }, 'the cure for Helm works');
  t.notOk(await ns.get('Deployment', 'web'));
});
