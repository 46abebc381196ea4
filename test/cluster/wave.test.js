// What a wave of ends costs in messages and in writes of the history.
import t from 'tap';
import { listWatch } from '#dist/src/kube/cache/list-watch.js';
import { KINDS } from '#dist/src/model/kinds.js';
import { HISTORY_MAP } from '#dist/src/model/names.js';
import { inBatches } from '../support/batches.js';
import { configMap, startCluster, startService } from '../support/index.js';
import { releaseWith } from '../support/named-kinds.js';
import { eventually, ours, set } from '../support/outcomes.js';
import { startReceiver } from '../support/receiver.js';
import { sized } from '../support/size.js';
import { tetherJson } from '../support/tether.js';

const [ENDS, NAMESPACES, AHEAD_MS] = [sized(500, 10_000), 10, sized(25_000, 150_000)];

t.setTimeout(600_000);
const cluster = await startCluster(t);
const receiver = await startReceiver(t);
const { args, kubeconfig } = await releaseWith(cluster, { lifetimeKinds: ['configmaps'] });
const flags = [...args, `--notify-url=${receiver.url}`, '--max-actions-per-minute=60000'];
const service = await startService(t, cluster, { args: flags, kubeconfig });
const spaces = await inBatches(NAMESPACES, () =>
  cluster.namespace({ mode: 'enforce', annotations: ours({ 'expiry-notice': '1s' }) }),
);

let writes = 0;
const watch = new AbortController();
t.teardown(() => watch.abort());
const selection = { fieldSelector: `metadata.name=${HISTORY_MAP}`, metadataOnly: true };
await new Promise((watching, failed) =>
  listWatch(
    cluster.client,
    KINDS.ConfigMap,
    selection,
    { put: () => writes++, remove() {}, watching, failed },
    watch.signal,
  ),
);

await t.test('a wave of ends sends one digest, and is written in a few writes', async (t) => {
  const dueAt = Date.now() + AHEAD_MS;
  // On a slow machine, a time that has passed would be refused.
  const ttl = () => new Date(Math.max(dueAt, Date.now() + 5000)).toISOString();
  await inBatches(ENDS, (at) => spaces[at % NAMESPACES].create(configMap(`map-${at}`, set({ ttl: ttl() }))));
  const isDone = async () => (await service.metrics()).sum('kube_tether_actions_total', { result: 'done' }) === ENDS;
  await eventually('every delete', isDone, { timeout: 400_000, interval: 250 });
  const [seconds, digests] = [(Date.now() - dueAt) / 1000, receiver.posts.length];
  await eventually(
    'the history',
    async () => (await service.metrics()).sum('kube_tether_history_entries_total', { result: 'written' }) === ENDS,
  );
  await eventually('the first digest', () => receiver.posts.length > 0);

  t.comment(`${ENDS} ends in ${seconds} s: ${digests} digests, ${writes} writes`);
  t.ok(digests <= Math.ceil((seconds + 1) / 60), 'one digest a minute');
  t.ok(writes > 0 && writes < 100, 'fewer than 100 writes');
  t.equal((await tetherJson(['history', '-A'], cluster.env)).report.totals.deleted, ENDS, 'which hold every end');
});
