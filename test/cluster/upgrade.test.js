// This build takes over what each released format stored. test/support/capture-format.js made those objects.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { CERTIFICATE_SECRET, NAME } from '#dist/src/model/names.js';
import { ONCE } from '../support/batch.js';
import { deployment, job, pod, recordDeletions, startCluster, startService } from '../support/index.js';
import * as outcomes from '../support/outcomes.js';
import { putStored, shifted } from '../support/stored-objects.js';
import { tether, tetherJson } from '../support/tether.js';
import { isHeld } from '../support/trees.js';

const { annotate, eventOn, gone, isLive, laterDeadline, markOf, once, ours, set } = outcomes;
const DAY_MS = 86_400_000;
const RELEASED_FORMATS = 2;

/** Each is a month old, and past the end that its settings now give it. */
const OVERDUE = [
  ['unheeded', 'Pod', 'date'],
  ['unheeded', 'Pod', 'no-colons'],
  ['unheeded', 'Deployment', 'idle'],
  ['unheeded', 'Deployment', 'scratch'],
  ['defaults', 'Pod', 'default'],
  ['capped', 'Pod', 'long'],
  ['capped', 'Pod', 'ignored'],
];
const UNTOUCHED = [
  ['unheeded', 'Deployment', 'labelled'],
  ['unheeded', 'ConfigMap', 'unnamed'],
];
const STAMPED = { web: 'Deployment', work: 'Job', bound: 'ConfigMap', waiting: 'Pod', shell: 'Pod' };
const HALF_TORN_DOWN = { going: 'Deployment', leaving: 'Job', lingering: 'StatefulSet' };

const stampsOf = ({ metadata: { finalizers, ownerReferences, labels, annotations } }) => ({
  finalizers,
  ownerReferences,
  labels,
  annotations: { ...annotations, ...ours({ terms: undefined, 'bound-to': undefined, life: undefined }) },
});
const rival = (name) => pod(name, { labels: ours({ exclusive: 'migration' }) });

t.setTimeout(600_000);
t.jobs = RELEASED_FORMATS;
for (let format = 1; format <= RELEASED_FORMATS; format++) t.test(`format ${format}`, (t) => takeOver(t, format));

async function takeOver(t, format) {
  const captured = JSON.parse(readFileSync(new URL(`../fixtures/formats/${format}.json`, import.meta.url), 'utf8'));
  const objects = shifted(captured.objects, Date.now() - Date.parse(captured.capturedAt));
  const stored = (namespace, kind, name) =>
    objects.find((each) => each.kind === kind && each.metadata.namespace === namespace && each.metadata.name === name);
  const cluster = await startCluster(t, {
    beforeControllers: (_, store) => Promise.all(objects.map((object) => putStored(store, object))),
  });
  const [own, ns] = [cluster.in(NAME), cluster.in('stamped')];
  const deletions = await recordDeletions(t, ns);
  const upgradedAt = Date.now() - 1000;
  const service = await startService(t, cluster);
  const run = (...args) => tether(args, cluster.env);

  await t.test('what is overdue gets a whole notice, and trips no brake', async (t) => {
    for (const [home, kind, name] of OVERDUE) {
      const expires = markOf(await once(cluster.in(home), kind, name, (each) => markOf(each, 'terms')), 'expires');
      t.ok(Date.parse(expires) >= upgradedAt + DAY_MS, `${name} stays until ${expires}`);
    }
    await eventOn(cluster.in('defaults'), 'default', 'ExpiresSoon', /when its default-ttl and this notice are over/);
    const planned = async (within) => (await tetherJson(['plan', '-n', 'capped', within], cluster.env)).report.actions;
    t.same(await planned('--within=23h'), [], 'plan knows of the notice too');
    t.match(await planned('--within=25h'), Array(2).fill({ action: 'delete', heldBy: undefined }));
    await laterDeadline(ns, 2);
    for (const [home, kind, name] of [...OVERDUE, ...UNTOUCHED]) t.ok(await isLive(cluster.in(home), kind, name), name);
    t.equal(
      await isLive(cluster.in('finished'), 'Job', 'complete'),
      format > 1,
      'a finished Job has only what it was promised',
    );
  });

  await t.test('nothing is lost', async (t) => {
    for (const [name, kind] of Object.entries(STAMPED))
      t.strictSame(stampsOf(await ns.get(kind, name)), stampsOf(stored(ns.name, kind, name)), name);
    const bound = await once(ns, 'ConfigMap', 'bound', (object) => markOf(object, 'bound-to'));
    t.equal(markOf(bound, 'bound-to'), bound.metadata.ownerReferences[0].uid, 'its reference is marked as ours');
    t.strictSame((await own.get('Secret', CERTIFICATE_SECRET)).data, stored(NAME, 'Secret', CERTIFICATE_SECRET).data);
    const kept = objects.filter(({ kind, metadata }) => kind === 'Lease' && metadata.name !== 'kube-tether-brake');
    const uids = (leases) => leases.map(({ metadata }) => metadata.uid).sort();
    t.same(uids(await own.list('Lease')), uids(kept), "the Lease and the claim stay, and the brake's ledger goes");
    await t.rejects(ns.create(rival('second')), /pod\/first holds the lock/);
  });

  await t.test('what was begun is finished', async (t) => {
    for (const [name, kind] of Object.entries(HALF_TORN_DOWN)) {
      const parent = await ns.get(kind, name);
      t.ok(isHeld(parent), `${kind} ${name} is still held`);
      const [{ metadata }] = await ns.list('Pod', { labelSelector: `app=${name}` });
      await ns.patch('Pod', metadata.name, { metadata: { finalizers: null } });
      t.same(await deletions.outlived(parent), [], 'and then goes after its pods');
    }
    await ns.create(deployment('late', { replicas: 0 }));
    await once(ns, 'ConfigMap', 'early', ({ metadata }) => metadata.ownerReferences);
    await ns.remove('Pod', 'first');
    await gone(ns, 'Pod', 'first');
    await t.resolves(ns.create(rival('second')), 'the claim is freed');
    await annotate(ns, 'Deployment', 'web', { ttl: new Date(Date.now() + 3000).toISOString() });
    await gone(ns, 'ConfigMap', 'bound');
    await ns.create(job('asked', set({ 'job-ttl': '1s' }, { command: ['true'], podSpec: ONCE })));
    await gone(ns, 'Job', 'asked');
  });

  if (format > 1) {
    await t.test('a keep-until, a creator and a pause still count', async (t) => {
      const kept = await once(ns, 'Deployment', 'kept', (each) => !markOf(each, 'postponed-to'));
      t.same([markOf(kept, 'keep-until'), markOf(kept, 'expires')], ['forever', undefined]);
      await annotate(cluster, 'Namespace', ns.name, { 'expiry-notice': '1s' });
      t.ok(await isLive(ns, 'Pod', 'made'));
      await ns.remove('Pod', 'runner');
      await gone(ns, 'Pod', 'made');

      const paused = cluster.in('paused');
      await eventOn(paused, 'due', 'Paused', /an incident/);
      t.match(await run('resume', '-n', paused.name, '--yes'), { code: 0 });
      await gone(paused, 'Pod', 'due');
    });

    await t.test('what the brake was holding gets a notice', async (t) => {
      const ends = (name) => eventOn(cluster.in('braked'), name, 'ExpiresSoon', /and this notice are over/);
      await t.resolves(Promise.all(['held-a', 'held-b'].map(ends)));
    });
  }
  t.notMatch(JSON.stringify(service.logs), /forbidden/i, 'no request was refused');
  t.equal(service.stderr, '');
}
