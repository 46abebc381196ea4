import t from 'tap';
import { PAUSE_MAP } from '#dist/src/features/brake/pause.js';
import { ours } from '../support/policy-cases.js';
import { lead } from './support/leader.js';
import { scene, until } from './support/scenes.js';

const READS_PAUSE = { verb: 'list', kind: 'ConfigMap', fieldSelector: `metadata.name=${PAUSE_MAP}` };
const WRITES_STATUS = { verb: 'patch', kind: 'Pod', subresource: 'status' };
const page = (sessions) => `kubelet_http_inflight_requests{path="attach"} ${sessions}\n`;

/** A namespace whose pods are failed, and a leader whose watch of the pause has opened and tells it nothing. */
async function start(t, settings, options) {
  const world = scene();
  const namespace = world.namespace({ 'pending-action': 'fail', ...settings });
  const { cache } = await lead(t, world, options);
  await world.laterDelete(0);
  world.lag('ConfigMap');

  async function onlyReport() {
    const { metadata } = world.edit(namespace, { metadata: { annotations: ours({ 'pending-action': 'report' }) } });
    await until('the cache to have it', () => cache.namespace('team').resourceVersion === metadata.resourceVersion);
  }
  return { ...world, onlyReport };
}

await t.test('a fail that has become a report during the last reads is not carried out', async (t) => {
  const world = await start(t);
  world.on(READS_PAUSE, { once: true, before: world.onlyReport });
  t.match(await world.fateOf(world.unscheduled('stuck'), 'PendingDeadlineExceeded'), 'its pending-action is report');
});

await t.test('nor is its second write', async (t) => {
  const world = await start(t);
  world.on(WRITES_STATUS, { once: true, after: world.onlyReport });
  const pod = world.stuckOnNode('stuck');
  await until('the first write', () => world.get('Pod', pod.metadata).status.conditions);
  await world.laterDelete();
  t.notOk(world.get('Pod', pod.metadata).spec.activeDeadlineSeconds);
});

await t.test('a pause between the two writes of a fail holds the second', async (t) => {
  const world = await start(t);
  world.on(WRITES_STATUS, { once: true, after: world.pause });
  t.match(await world.fateOf(world.stuckOnNode('stuck'), 'Paused'), 'the namespace team is paused');
});

await t.test('and the delete of a pod whose node is gone', async (t) => {
  const world = await start(t);
  world.on(WRITES_STATUS, { once: true, after: world.pause });
  const pod = world.pod('ghost', {}, { spec: { nodeName: 'gone' } });
  await until('an outcome', () => world.isGone(pod) || world.eventOn(pod, 'Paused'));
  t.notOk(world.isGone(pod));
});

const SHELL = { metadata: { labels: ours({ scratch: 'run' }) }, spec: { containers: [{ name: 'sh', stdin: true }] } };
const DETACHING = { 'detached-ttl': '1s', 'scratch-ttl': 'never' };

await t.test('a pause that is stored during the last read of a kubelet holds the delete', async (t) => {
  let readings = 0;
  const kubelets = async () => (++readings === 2 && world.pause(), page(0));
  const world = await start(t, DETACHING, { kubelets });
  t.match(await world.fateOf(world.pod('shell', {}, SHELL), 'Paused'), 'the namespace team is paused');
});

await t.test('and a session that begins during a slow read of the pause does', async (t) => {
  let [sessions, wasCounted] = [0, false];
  const kubelets = async () => ((wasCounted = sessions > 0), page(sessions));
  const world = await start(t, DETACHING, { kubelets });
  async function slowly() {
    const from = Date.now();
    sessions = 1;
    await until('the read to have been slow', () => Date.now() > from + 2500);
  }
  world.on(READS_PAUSE, { once: true, before: slowly });
  const shell = world.pod('shell', {}, SHELL);
  await until('an outcome', () => world.isGone(shell) || wasCounted);
  t.notOk(world.isGone(shell));
});
