// A restore of etcd can undo a delete that was under way, or a finish. Found by seed 10172876 of the soak.
import { NAME, PREFIX } from '#dist/src/model/names.js';
import { ours } from '../support/policy-cases.js';
import { scenario } from './support/scenario.js';

const deleted = () => ({ metadata: { deletionTimestamp: new Date().toISOString() } });
const UNDELETED = { metadata: { deletionTimestamp: null } };

await scenario(
  'a pod whose delete was undone has had no change of terms',
  async (t, { cluster, pods, wait, left, told }) => {
    const [pod] = pods(1);
    await wait(50);
    cluster.edit(pod, deleted());
    await wait(5);
    cluster.edit(pod, UNDELETED);
    await wait(40);
    t.equal(left(), 1);
    await wait(10);
    t.same([left(), told('Braked')], [0, []], 'it ends when it always would have');
  },
  { settings: { 'default-ttl': '100s', brake: '0' } },
);

await scenario(
  'a sleeper that comes back as it was before its sleep has a whole sleep',
  async (t, { cluster, put, wait }) => {
    const parent = put('StatefulSet', 'db', { namespace: 'team', annotations: ours({ ttl: '100s' }) }, { spec: {} });
    const stored = () => cluster.get('StatefulSet', parent.metadata)?.metadata;
    await wait(50);
    const { annotations } = stored();
    await wait(340);
    cluster.edit(parent, deleted());
    await wait(20);
    const marks = { ...ours({ asleep: null, expires: null }), ...annotations };
    cluster.edit(parent, { metadata: { ...UNDELETED.metadata, annotations: marks } }, NAME);
    await wait(290);
    t.ok(stored()?.annotations[`${PREFIX}asleep`], 'it sleeps');
    await wait(20);
    t.equal(stored(), undefined, 'and is then deleted');
  },
  { settings: { sleep: '300s', teardown: 'off' } },
);

const COMPLETE = { conditions: [{ type: 'Complete', status: 'True' }] };
const FINISHES = {
  Pod: { spec: { containers: [] }, running: { phase: 'Running' }, finished: { phase: 'Succeeded' } },
  Job: { spec: {}, running: { conditions: [] }, finished: COMPLETE },
};

for (const [kind, { spec, running, finished }] of Object.entries(FINISHES)) {
  await scenario(
    `the brake does not count a ${kind} whose finish was undone`,
    async (t, { cluster, put, wait, bulletin }) => {
      const run = put(kind, 'run', { namespace: 'team', labels: ours({ scratch: 'true' }) }, { spec, status: running });
      await wait(20);
      const { annotations } = cluster.get(kind, run.metadata).metadata;
      cluster.edit(run, { status: finished });
      await wait(5);
      cluster.edit(run, { metadata: { annotations }, status: running }, NAME);
      await wait(5);
      t.same(bulletin().braked, {});
    },
    { settings: { 'scratch-ttl': 'never', 'finished-ttl': 'never', 'detached-ttl': '100s', brake: '0' } },
  );
}
