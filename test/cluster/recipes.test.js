// Each block of docs/recipes.md goes through the chart into a running service, which then plans what the page says.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { DAY, HOUR, MINUTE } from '#dist/src/base/duration.js';
import { ENDLESS_INIT, jobCondition, ONCE, patchPodStatus } from '../support/batch.js';
import { deployment, job, pod, startCluster, startService } from '../support/index.js';
import { blocksIn, headingsIn, page, section } from '../support/manual.js';
import { releaseWith } from '../support/named-kinds.js';
import { eventually, firstPodOf, inPhase, NOWHERE, once, ours } from '../support/outcomes.js';
import { tether, tetherJson } from '../support/tether.js';

const RECIPES = ['Previews', 'CI', 'Debugging shells', 'Batch work'];
const blockOf = (heading) => blocksIn(section('recipes', heading))[0];

// As Helm reads and merges values files.
const files = RECIPES.map((heading) => parse(blockOf(heading), { version: '1.1' }));
const merged = (key) => Object.assign({}, ...files.map((file) => file[key]));
const cluster = await startCluster(t);
await startService(
  t,
  cluster,
  await releaseWith(cluster, { profiles: merged('profiles'), settings: merged('settings') }),
);

/** `OBJECT ACTION SETTING`, and the time from now to the nearest five minutes. */
async function planned(ns) {
  const { report } = await tetherJson(['plan', '-n', ns.name, '--within=30d'], cluster.env);
  const ahead = (at) => Math.round((Date.parse(at) - Date.now()) / (5 * MINUTE)) * 5 * MINUTE;
  return report.actions.map(({ object, action, setting, at }) => [`${object} ${action} ${setting}`, ahead(at)]);
}

async function finishedJob(ns, name, phase) {
  await ns.create(job(name, { spec: { backoffLimit: 0 } }));
  const { metadata } = await firstPodOf(ns, name);
  await inPhase(ns, metadata.name, 'Running');
  await patchPodStatus(ns, metadata.name, { phase });
  await jobCondition(ns, name, phase === 'Failed' ? 'Failed' : 'Complete');
}

async function settingsOf(ns, object) {
  const { report } = await tetherJson(['explain', object, '-n', ns.name], cluster.env);
  return Object.fromEntries(report.settings.map(({ key, value }) => [key, value]));
}

t.test('every recipe is tried', async (t) => t.same(headingsIn(page('recipes'), '##'), RECIPES));

t.test('a preview sleeps after three days and is deleted after seven, unless a developer keeps it', async (t) => {
  const ns = await cluster.namespace({ name: 'pr-7' });
  await ns.create(deployment('web'));
  await eventually('the leader', async () => (await tether(['status'], cluster.env)).code === 0);
  t.same(await planned(ns), [
    ['namespace/pr-7 sleep idle-ttl', 3 * DAY],
    ['namespace/pr-7 delete idle-ttl', 7 * DAY],
  ]);

  const [, ...keep] = /^tether keep.*/m.exec(section('for-developers', 'Keep it'))[0].split(' ');
  t.match(await tether(keep, cluster.env), { code: 0, stdout: 'namespace/pr-7' });
  t.same(
    (await planned(ns)).map(([, ahead]) => ahead),
    [7 * DAY, 11 * DAY],
  );
});

t.test("a pipeline's Namespace is deleted after six hours, and its stuck pod fails after 15 minutes", async (t) => {
  const ns = await cluster.namespace({ name: 'ci-4711' });
  await ns.create(pod('stuck', { podSpec: { ...NOWHERE, ...ONCE } }));
  t.same(await planned(ns), [
    ['pod/stuck report pending-timeout', 15 * MINUTE],
    ['namespace/ci-4711 delete ttl', 6 * HOUR],
  ]);
  t.has(await settingsOf(ns, 'pod/stuck'), { 'pending-action': 'fail-fast' });
});

t.test('a shell is deleted after eight hours unused, or 15 minutes without a client', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const { stderr } = await ns.kubectl(['run', 'shell', '-i', '--attach=false', '--image=busybox']);
  t.match(stderr, /deleted 15m after .*client.* 8h after its last sign of life/);
  await inPhase(ns, 'shell', 'Running');
  t.same(await planned(ns), [['pod/shell delete scratch-ttl', 8 * HOUR]]);
});

t.test('batch work is deleted after a day, or a week if it failed, and an endless init container ends', async (t) => {
  const ns = await cluster.namespace({ name: 'reports', mode: 'enforce', labels: ours({ profile: 'batch' }) });
  await finishedJob(ns, 'good', 'Succeeded');
  await finishedJob(ns, 'bad', 'Failed');
  await ns.create(pod('slow', { podSpec: { ...ENDLESS_INIT, ...ONCE } }));
  await once(ns, 'Pod', 'slow', ({ status }) => status.initContainerStatuses?.[0].state.running);
  t.same(await planned(ns), [
    ['pod/slow fail init-timeout', 30 * MINUTE],
    ['job/good delete job-ttl', DAY],
    ['job/bad delete failed-ttl', 7 * DAY],
    ['pod/slow delete failed-ttl', 7 * DAY + 30 * MINUTE],
  ]);
  t.has(await settingsOf(ns, 'job/bad'), { 'pending-action': 'fail-fast' });
});

t.test("each block, saved as it is, is previewed by the page's command", async (t) => {
  const file = join(t.testdir(), 'recipe.yaml');
  const listed = {
    Previews: 'namespace/pr-7',
    CI: 'namespace/ci-4711',
    'Debugging shells': 'pod/shell',
    'Batch work': 'job/good',
  };
  for (const [heading, object] of Object.entries(listed)) {
    writeFileSync(file, blockOf(heading));
    const words = /`tether (plan.*?)`/.exec(section('recipes', heading))[1].split(' ');
    const args = words.map((word) => (word === 'recipe.yaml' ? file : word));
    t.match(await tether(args, cluster.env), { code: 0, stdout: object }, heading);
  }
});
