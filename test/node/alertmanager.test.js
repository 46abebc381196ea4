// This needs no kubelet, but it needs Debian's Alertmanager, and `npm test` installs all that it needs by itself.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { LOOPBACK, reservePort } from '#dist/sandbox/ports.js';
import { Workspace } from '#dist/sandbox/workspace.js';
import { deployment, startCluster, startService } from '../support/index.js';
import { annotate, eventually, ours, set } from '../support/outcomes.js';
import { mustRun } from '../support/programs.js';
import { startReceiver } from '../support/receiver.js';
import { tether } from '../support/tether.js';

const PROGRAM = 'prometheus-alertmanager';

t.setTimeout(300_000);
await mustRun(PROGRAM, ['--version']);
const [shop, workspace, { port, release }] = [
  await startReceiver(t),
  new Workspace('tether-alertmanager-'),
  await reservePort(),
];
t.teardown(() => workspace.close().then(release));
const config = {
  route: {
    receiver: 'nobody',
    group_by: ['...'],
    group_wait: '0s',
    routes: [{ matchers: ['contact="#shop"'], receiver: 'shop' }],
  },
  receivers: [{ name: 'nobody' }, { name: 'shop', webhook_configs: [{ url: shop.url }] }],
};
writeFileSync(join(workspace.dir, 'config.yaml'), JSON.stringify(config));
const flags = [
  `--config.file=${join(workspace.dir, 'config.yaml')}`,
  `--storage.path=${workspace.dir}`,
  `--web.listen-address=${LOOPBACK}:${port}`,
];
// With an address for its cluster, it would listen on every interface.
workspace.spawn(PROGRAM, [...flags, '--cluster.listen-address='], {
  env: { PATH: process.env.PATH },
  output: 'ignore',
});
const url = `http://${LOOPBACK}:${port}`;

const cluster = await startCluster(t);
const service = await startService(t, cluster, { args: [`--alertmanager-url=${url}`] });
const firing = async (ns) => (await fetch(`${url}/api/v2/alerts?filter=namespace=${ns.name}`)).json();
const only = (ns, ...names) =>
  eventually(`exactly the alerts ${names.join()}`, async () => {
    const alerts = await firing(ns);
    return alerts.map(({ labels }) => labels.alertname).join() === names.join() && alerts;
  });

t.jobs = 2;

t.test('a notice and a sleep are routed by their contact, and end when it is kept', async (t) => {
  const ns = await cluster.namespace({
    mode: 'enforce',
    annotations: ours({ contact: '#shop', sleep: '1h', 'expiry-notice': '20s' }),
  });
  await ns.create(deployment('web', set({ ttl: '25s' })));
  const [notice] = await only(ns, 'KubeTetherExpiresSoon');
  t.same(notice.labels, {
    alertname: 'KubeTetherExpiresSoon',
    severity: 'info',
    namespace: ns.name,
    object: 'deployment/web',
    contact: '#shop',
  });
  t.match(
    (await only(ns, 'KubeTetherAsleep'))[0].annotations.summary,
    /fell asleep at .*, and will be deleted at .* To wake it: `tether keep/,
  );
  const routed = () => shop.posts.map(({ body }) => body.commonLabels.alertname);
  await eventually("the team's receiver to hear of both", () => new Set(routed()).size === 2);
  await annotate(ns, 'Deployment', 'web', { 'keep-until': 'forever' });
  await t.resolves(only(ns));
  t.match(await tether(['status'], cluster.env), { code: 0, stdout: /alertmanager +ok +--alertmanager-url last took/ });
  t.equal((await service.metrics()).sum('kube_tether_messages_total', { result: 'failed' }), 0);
});

t.test('the brake is an alert, and an odd contact stays one label', async (t) => {
  const contact = 'a",severity="page"} {{ .Status }} <!here> 語\n\u001b';
  const ns = await cluster.namespace({
    mode: 'enforce',
    annotations: ours({ contact: `${contact}.`, brake: '0', 'expiry-notice': '1s' }),
  });
  await ns.create(deployment('web', { replicas: 0 }));
  await annotate(ns, 'Deployment', 'web', { 'idle-ttl': '1s' });
  const [{ labels, annotations }] = await only(ns, 'KubeTetherObjectBraked');
  t.match(labels, { severity: 'warning', contact: 'a",severity="page"} {{ .Status }} <!here> 語\\u000a\\u001b.' });
  t.notMatch(annotations.summary, /<!here>/);
});
