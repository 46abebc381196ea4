// The commands of docs/emergency.md, as a shell runs them.
import t from 'tap';
import { NAME } from '#dist/src/model/names.js';
import { clientProgram } from '../support/clients.js';
import { deployment, pod, startCluster, startService } from '../support/index.js';
import { blocksIn, section } from '../support/manual.js';
import { releaseWith } from '../support/named-kinds.js';
import { eventOn, gone, isLive, set } from '../support/outcomes.js';
import { run } from '../support/programs.js';
import { kubectlOf } from '../support/terminal.js';
import { MAIN, tether } from '../support/tether.js';
import { isHeld, pinOnePod, runningPods } from '../support/trees.js';

const cluster = await startCluster(t);
const service = await startService(t, cluster, await releaseWith(cluster, {}));
const ns = await cluster.namespace({ name: 'shop', mode: 'enforce' });

const programs = { NODE: process.execPath, MAIN, KUBECTL: kubectlOf(cluster), HELM: await clientProgram('helm') };
// The reader says yes to each question.
const PRELUDE = `set -e
tether() { case $1 in free | uninstall) "$NODE" "$MAIN" "$@" --yes ;; *) "$NODE" "$MAIN" "$@" ;; esac; }
kubectl() { "$KUBECTL" "$@"; }
helm() { "$HELM" "$@"; }
`;
const paste = (text) => run('sh', ['-c', PRELUDE + text], { env: { ...cluster.env, ...programs } });
const follow = (heading, block = 0) => paste(blocksIn(section('emergency', heading))[block]);

async function assertPaused(t, name) {
  await ns.create(pod(name, set({ ttl: '1s' })));
  t.match(await eventOn(ns, name, 'Paused'), { message: 'the cluster is paused until tether resume' });
  t.ok(await isLive(ns, 'Pod', name));
  await tether(['resume', '--yes'], cluster.env);
  await t.resolves(gone(ns, 'Pod', name));
}

t.test('it is deleting things', async (t) => {
  t.match(await follow('It is deleting things'), { code: 0 });
  await assertPaused(t, 'first');
});

t.test('and there is only kubectl, after an earlier pause has left its ConfigMap', async (t) => {
  t.match(await follow('It is deleting things', 1), { code: 0 });
  await assertPaused(t, 'second');
});

t.test('a delete hangs', async (t) => {
  await ns.create(deployment('web'));
  await runningPods(ns, 'web', 1);
  const unpin = await pinOnePod(ns, 'web');
  await ns.remove('Deployment', 'web');
  await eventOn(ns, 'web', 'WaitingForPods', /pin/);
  t.match(await follow('A delete hangs'), { code: 0, stdout: 'is held by the finalizer example.com/pin' });
  t.notOk(await ns.get('Deployment', 'web'));
  await unpin();
});

t.test('it is down', async (t) => {
  for (const name of ['web', 'kept']) await ns.create(deployment(name));
  await service.kill();
  await t.rejects(ns.remove('Deployment', 'web'), /kube-tether-is-down/);
  t.match(await follow('It is down'), { code: 0 });
  t.notOk(await ns.get('Deployment', 'web'));
});

t.test('take it out now', async (t) => {
  t.match(await follow('Take it out now'), { code: 0 });
  t.notOk(await cluster.get('ValidatingWebhookConfiguration', NAME));
  t.notOk(await cluster.in(NAME).get('Deployment', NAME));
  t.ok(await isLive(ns, 'Deployment', 'kept'));
  t.notOk(isHeld(await ns.get('Deployment', 'kept')));
});
