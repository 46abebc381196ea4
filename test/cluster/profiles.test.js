import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse, stringify } from 'yaml';
import { LABELS } from '#dist/src/model/names.js';
import { must } from '../support/command-line.js';
import { deployment, pod, startCluster, startService } from '../support/index.js';
import { chartOf, yamlOf } from '../support/manifest-chart.js';
import { committedManifest, MANIFESTS } from '../support/manifests.js';
import { releaseWith } from '../support/named-kinds.js';
import { eventOn, eventually, gone, isLive, laterDeadline, markOf, once, ours, set } from '../support/outcomes.js';
import { grant } from '../support/rights.js';
import { tether, tetherJson } from '../support/tether.js';

const EXAMPLE = 'examples/values-profiles.yaml';
const { profiles: examples } = parse(committedManifest(EXAMPLE), { version: '1.1' });
const PROFILES = {
  ...examples,
  preview: { ...examples.preview, settings: { ...examples.preview.settings, 'idle-ttl': '8s', sleep: '3s' } },
  lasting: { settings: { 'idle-ttl': '30d', brake: 1 } },
  twin: { names: ['*-twin'], mode: 'audit' },
};

// Without a plan, tap would end the run while the service starts between two subtests.
t.plan(8);
const cluster = await startCluster(t, { users: [{ name: 'editor' }] });
const { env } = cluster;
const old = await cluster.namespace({ name: 'pr-3' });
await old.create(deployment('older', { replicas: 0 }));

const labelsOf = async (name) => {
  const { labels } = (await cluster.get('Namespace', name)).metadata;
  return [labels[LABELS.mode], labels[LABELS.profile]];
};
const namespace = (metadata) => ({ apiVersion: 'v1', kind: 'Namespace', metadata });

await t.test('the example is previewed before anything is installed', async (t) => {
  const args = ['plan', '--profiles', MANIFESTS + EXAMPLE, '--profile', 'preview', '--within', '8d'];
  t.match((await tetherJson(args, env)).report.actions, [
    { object: 'namespace/pr-3', action: 'sleep', setting: 'idle-ttl', source: 'profile/preview' },
    { object: 'namespace/pr-3', action: 'delete' },
  ]);
  const { stdout } = await tether(args, env);
  t.match(stdout, `kubectl label --overwrite namespace pr-3 ${LABELS.profile}=preview ${LABELS.mode}=enforce`);
});

const service = await startService(t, cluster, await releaseWith(cluster, { profiles: PROFILES }));

await t.test("from the values alone, somebody's chart in a new Namespace ends by its profile", async (t) => {
  const chart = chartOf(t, yamlOf(deployment('shop')));
  await cluster.namespace({ name: 'pr-8', mode: 'off' });
  const install = (helm, name) => must(cluster.in(name)[helm], `upgrade --install shop ${chart} --create-namespace`);
  for (const name of ['pr-3', 'pr-8', 'team']) await install('helm', name);
  for (const [helm, name] of Object.entries({ helm: 'pr-7', helm3: 'pr-9' })) {
    const stderr = await install(helm, name);
    t.match(stderr, `by its name, namespace/${name} has the profile preview: mode=enforce, idle-ttl=8s`, helm);
    t.same(await labelsOf(name), ['enforce', 'preview']);
  }
  t.equal(markOf(await cluster.get('Namespace', 'pr-7'), 'created-by'), 'admin');
  for (const name of ['pr-7', 'pr-9']) await gone(cluster, 'Namespace', name);
  const entries = await eventually('the history', async () => {
    const { report } = await tetherJson(['history', 'namespace/pr-7'], env);
    return report.entries.length === 2 && report.entries;
  });
  t.same(entries.map(({ action, source }) => `${action} ${source}`).sort(), [
    'delete profile/preview',
    'sleep profile/preview',
  ]);

  for (const [name, labels] of Object.entries({ 'pr-3': [], 'pr-8': ['off'], team: [] })) {
    t.same((await labelsOf(name)).filter(Boolean), labels, `${name} has no new label`);
    t.notMatch(JSON.stringify((await cluster.in(name).get('Deployment', 'shop')).metadata), /kube-tether|deletion/);
    t.ok(await isLive(cluster, 'Namespace', name));
  }
  t.same(service.refusals(), []);
});

await t.test('admission', async (t) => {
  const dryRun = (metadata) =>
    cluster.kubectl(['create', '--dry-run=server', '-o=json', '-f-'], { input: namespace(metadata) });
  async function given(metadata) {
    const { stdout, stderr } = await dryRun(metadata);
    const { labels } = JSON.parse(stdout).metadata;
    return { labels: [labels[LABELS.mode], labels[LABELS.profile]].join(), stderr };
  }
  t.match(await given({ generateName: 'ci-' }), { labels: 'enforce,ci' });
  t.match(await given({ name: 'a-twin' }), { labels: 'audit,twin' });
  t.same(await given({ name: 'pr-1', labels: ours({ mode: 'audit' }) }), { labels: 'audit,', stderr: '' });
  t.match(await given({ name: 'pr-1', labels: ours({ profile: 'ci' }) }), {
    labels: /^,ci$/,
    stderr: 'has no effect until',
  });
  t.match(await given({ name: 'pr-twin' }), {
    labels: /^,$/,
    stderr: 'matches the profiles preview and twin, so none',
  });
  t.match(await dryRun({ name: 'a', labels: ours({ profile: 'prevew' }) }), {
    code: 1,
    stderr: '"prevew" is not valid: there is no such profile. Use preview.',
  });
  t.match(await dryRun({ name: 'a', labels: ours({ profile: 'constructor' }) }), { code: 1 });
});

await t.test('scan lists the Namespaces from before, and explain names the profile', async (t) => {
  const { findings } = (await tetherJson(['scan'], env)).report;
  t.same(
    findings.filter(({ leak }) => leak === 'unprofiled').map(({ object, command }) => [object, command]),
    [['namespace/pr-3', 'tether plan --profile preview']],
  );
  const ns = await cluster.namespace({
    mode: 'enforce',
    labels: ours({ profile: 'sandbox' }),
    annotations: ours({ sleep: '1d' }),
  });
  await ns.create(deployment('web', { replicas: 0 }));
  const { report } = await tetherJson(['explain', 'deploy/web', '-n', ns.name], env);
  const shown = Object.fromEntries(report.settings.map(({ key, value, from }) => [key, `${value} ${from}`]));
  t.has(shown, { 'finished-ttl': '1d profile/sandbox', sleep: `1d namespace/${ns.name}`, teardown: 'on default' });
  t.match(report.next.at(-1).text, 'Its default-ttl is set by the profile sandbox.');
});

const editor = (line) => cluster.as('editor').kubectl(line.split(' '));
await grant(cluster, 'editor', [{ resources: ['namespaces'], verbs: ['get', 'patch'] }]);

async function assertDeleteRight(t, refusal) {
  const plain = await cluster.namespace({ mode: 'enforce' });
  const exempt = await cluster.namespace({
    mode: 'enforce',
    labels: ours({ profile: 'ci' }),
    annotations: ours({ ttl: 'never' }),
  });
  const brief = await cluster.namespace({ labels: ours({ profile: 'preview' }) });
  const give = ({ name }, profile) => editor(`label --overwrite namespace ${name} ${LABELS.profile}=${profile}`);
  t.match(await give(plain, 'ci'), { code: 1, stderr: refusal }, 'to give a profile that ends it');
  t.match(
    await editor(`annotate namespace ${exempt.name} kube-tether.io/ttl-`),
    { code: 1, stderr: refusal },
    'to uncover its ttl',
  );
  t.match(await give(plain, 'sandbox'), { code: 0 }, 'not for one of defaults');
  await cluster.patch('Namespace', brief.name, { metadata: { annotations: ours({ sleep: '1s' }) } });
  t.match(await give(brief, 'lasting'), { code: 0 }, 'nor for one that keeps it longer');
  t.match(await give(brief, 'preview'), { code: 1, stderr: refusal }, 'but for the way back');
}

await t.test('a profile that ends an existing Namespace takes the right to delete it', (t) =>
  assertDeleteRight(t, /can get namespace\/\S+ deleted, and "editor" may not delete it/),
);

const lasting = await cluster.namespace({ mode: 'enforce', labels: ours({ profile: 'lasting' }) });
const removed = await cluster.namespace({ mode: 'enforce', labels: ours({ profile: 'twin' }) });
for (const name of ['a', 'b']) await lasting.create(deployment(name, { replicas: 0 }));
await once(cluster, 'Namespace', lasting.name, (each) => markOf(each, 'terms'));
await service.stop();

await t.test('also while the service is down', (t) => assertDeleteRight(t, 'this-edit-takes-the-right-to-delete'));

await t.test('a changed profile is a change of terms, which plan previews', async (t) => {
  const profiles = {
    ...PROFILES,
    twin: undefined,
    lasting: { settings: { 'idle-ttl': '1s', brake: 1, 'expiry-notice': '5s' } },
  };
  const file = join(cluster.dir, 'values.yaml');
  writeFileSync(file, `\ufeff${stringify({ profiles }).replaceAll('\n', '\r\n')}`);
  const planOf = async (...args) => (await tetherJson(['plan', '-n', lasting.name, ...args], env)).report.actions;
  t.same(await planOf(), []);
  t.match(await planOf('--profiles', file), [{ object: `namespace/${lasting.name}`, heldBy: 'brake' }]);

  const changedAt = Date.now();
  await service.restart(await releaseWith(cluster, { profiles }));
  const noticed = await once(cluster, 'Namespace', lasting.name, (each) => markOf(each, 'expires'));
  t.ok(Date.parse(markOf(noticed, 'expires')) >= changedAt + 5000, 'it gets its notice');
  await eventOn(lasting, lasting.name, 'Braked');
  t.ok(await isLive(cluster, 'Namespace', lasting.name), 'and the brake holds it');
  t.match(await tether(['approve', '-n', lasting.name, '--yes'], env), { code: 0 });
  await gone(cluster, 'Namespace', lasting.name);
});

await t.test('a profile that has been removed turns lifetimes off, and status says so', async (t) => {
  const { stderr } = await removed.kubectl(['create', '-f-'], { input: pod('brief', set({ ttl: '1s' })) });
  t.match(stderr, `ttl has no effect while the profile "twin" of namespace/${removed.name} does not exist`);
  await laterDeadline(removed, 2);
  t.ok(await isLive(removed, 'Pod', 'brief'));
  t.match(
    (await tether(['status'], env)).stdout,
    new RegExp(`profiles +warning +there is no profile "twin", so no lifetime ends anything in ${removed.name};`),
  );
  await must(cluster.kubectl, `annotate namespace ${removed.name} kube-tether.io/expiry-notice=1s`);
  await must(cluster.kubectl, `label namespace ${removed.name} ${LABELS.profile}-`);
  await t.resolves(gone(removed, 'Pod', 'brief'), 'until the label is taken off');
});
