import t from 'tap';
import { pod, startCluster, startService } from '../support/index.js';
import { annotate, eventOn, eventually, gone, isLive, laterDeadline, markOf, once, ours } from '../support/outcomes.js';
import { grantReaders } from '../support/service-account.js';
import { tetherJson } from '../support/tether.js';

const cluster = await startCluster(t, { users: [{ name: 'tenant' }] });
const service = await startService(t, cluster, { args: ['--ceilings=ttl=7d, scratch-ttl=8h'] });

async function tenancy(settings) {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
  await ns.kubectl(['create', 'rolebinding', 'edit', '--clusterrole=edit', '--user=tenant']);
  const tenant = cluster.as('tenant', ns.name);
  await eventually('the edit role', async () => (await tenant.kubectl(['auth', 'can-i', 'create', 'pods'])).code === 0);
  const create = (object) => tenant.kubectl(['create', '-f', '-'], { input: object });
  const tether = async (...args) => (await tetherJson([...args, '-n', ns.name], tenant.env)).report;
  return { ns, tenant, create, tether };
}

const scratch = (name, settings) => pod(name, { labels: ours({ scratch: 'run' }), annotations: ours(settings) });
const WAYS = { never: { 'scratch-ttl': 'never' }, larger: { 'scratch-ttl': '30d' }, ignore: { ignore: 'true' } };

await t.test("a tenant's explain gives the time that the flag's ceiling sets, or says that it could not", async (t) => {
  const { ns, create, tether } = await tenancy({});
  t.match((await create(scratch('shell', WAYS.never))).stderr, /is taken as 8h, the most that the server's --ceilings/);
  t.match((await tether('explain', 'pod/shell')).unread.map(({ what }) => what).join(), /flags.*pause/);

  await grantReaders(cluster);
  const readable = ({ unread }) => unread.every(({ what }) => what === 'nodes');
  await eventually('the right to read', async () => readable(await tether('explain', 'pod/shell')));
  const created = Date.parse((await ns.get('Pod', 'shell')).metadata.creationTimestamp);
  const { next, settings } = await tether('explain', 'pod/shell');
  const end = Date.parse(next.find(({ text }) => text.includes('will be deleted because')).at);
  t.equal(end, created + 8 * 3_600_000);
  t.match(
    settings.find(({ key }) => key === 'scratch-ttl'),
    { value: '8h', remark: /never is capped/ },
  );
  t.match((await tether('plan')).actions, [{ object: 'pod/shell', at: next.at(-1).at, cappedBy: 'flag' }]);
  t.equal((await service.metrics()).sum('kube_tether_capped_objects'), 1);
});

await t.test('a tenant cannot get past a ceiling', async (t) => {
  const { ns, tenant, create } = await tenancy({ ceilings: 'scratch-ttl=4s, ttl=4s, ignore=false' });
  const ways = { ...WAYS, kept: { 'keep-until': 'forever' }, notice: { 'scratch-ttl': '1d', 'expiry-notice': '300d' } };
  for (const [name, settings] of Object.entries(ways)) {
    t.match(await create(scratch(name, settings)), { code: 0, stderr: /Warning: .*ceilings of namespace/ }, name);
  }
  await create(pod('long', { annotations: ours({ ttl: '2099-01-01' }) }));
  await create(pod('plain'));
  await create(pod('immortal', { annotations: ours({ ttl: 'never' }) }));
  const forged = ['--overwrite', '--field-manager=kube-tether', 'kube-tether.io/expires=2099-01-01T00:00:00Z'];
  await tenant.kubectl(['annotate', 'pod/long', ...forged]);
  await create(pod('exact', { annotations: ours({ ttl: '4s', 'expiry-notice': '300d' }) }));
  await tenant.kubectl(['annotate', 'pod/exact', ...forged]);
  await t.rejects(annotate(tenant, 'Namespace', ns.name, { ceilings: 'none' }), { code: 403 });

  for (const name of [...Object.keys(ways), 'long', 'exact']) await gone(ns, 'Pod', name);
  await eventOn(ns, 'larger', 'ScratchExpired', /is set by pod\/larger, and capped by the ceilings of namespace/);
  await laterDeadline(ns, 1);
  t.ok((await isLive(ns, 'Pod', 'plain')) && (await isLive(ns, 'Pod', 'immortal')), 'a ceiling creates no lifetime');
});

await t.test('nor by writing our marks, or by tripping the brake, whether the service is up or down', async (t) => {
  const ceilings = 'scratch-ttl=20s, ttl=20s';
  const { ns, tenant } = await tenancy({ ceilings, 'expiry-notice': '10s', brake: '1' });
  const FAR = '2099-01-01T00:00:00Z';
  const lies = {
    used: () => ({ 'last-used': FAR }),
    promised: () => ({ expires: FAR, 'postponed-to': FAR }),
    stripped: () => ({ terms: null }),
    forged: (terms) => ({ terms: terms.replace('{', `{"notice":{"from":${Date.parse(FAR)},"to":null},`) }),
    braked: () => ({ 'scratch-ttl': '19s' }),
    'braked-too': () => ({ 'scratch-ttl': '19s' }),
  };
  const pods = await Promise.all(
    Object.keys(lies).map(async (name) => {
      await tenant.create(scratch(name, { 'scratch-ttl': '9d', 'expiry-notice': '300d' }));
      return once(ns, 'Pod', name, (each) => markOf(each, 'terms'));
    }),
  );
  const lie = () =>
    Promise.allSettled(
      pods.map((each) => {
        const { name } = each.metadata;
        const entries = Object.entries(ours(lies[name](markOf(each, 'terms'))));
        const words = entries.map(([key, text]) => (text === null ? `${key}-` : `${key}=${text}`));
        return tenant.kubectl(['annotate', `pod/${name}`, '--overwrite', '--field-manager=kube-tether', ...words]);
      }),
    );
  await lie();
  await service.stop();
  await lie();
  await service.restart();
  const areGone = async () => (await lie(), (await ns.list('Pod')).length === 0);
  await t.resolves(eventually('all to go while the lies go on', areGone, { interval: 1000 }));
});
