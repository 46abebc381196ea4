import t from 'tap';
import { NAME } from '#dist/src/model/names.js';
import { pod, recordDeletions, serviceKubeconfig, startCluster, startService } from '../support/index.js';
import { eventOn, eventually, gone, laterDeadline, ours } from '../support/outcomes.js';
import { tether } from '../support/tether.js';
import { runningTree } from '../support/trees.js';

const cluster = await startCluster(t);
const kubeconfig = await serviceKubeconfig(cluster);
const role = await cluster.get('ClusterRole', `test-${NAME}`);
const WITHHELD = ['networkpolicies', 'cronjobs'];
const setRules = (rules) => cluster.patch('ClusterRole', role.metadata.name, { rules });
await setRules(
  role.rules.map((rule) => ({ ...rule, resources: rule.resources.filter((each) => !WITHHELD.includes(each)) })),
);
const mayList = ['auth', 'can-i', 'list', 'cronjobs', `--as=system:serviceaccount:${NAME}:${NAME}`];
await eventually('the rights to go', async () => (await cluster.kubectl(mayList)).code === 1);
const service = await startService(t, cluster, { kubeconfig });

const statusWith = (code) =>
  eventually(`status to exit with ${code}`, async () => {
    const result = await tether(['status'], cluster.env);
    return result.code === code && !/leader +FAILED/.test(result.stdout) && result.stdout;
  });

await t.test('without the right to list a kind, only what needs that kind stops', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const deletions = await recordDeletions(t, ns);
  const web = await runningTree(ns, 'Deployment', 'web');
  await ns.remove('Deployment', 'web');
  t.same(await deletions.outlived(web), []);
  await ns.create(pod('brief', { annotations: ours({ ttl: '2s' }) }));
  await eventOn(ns, 'brief', 'WaitingToSee', /cronjobs cannot be watched: .*forbidden/);
  await t.resolves(laterDeadline(ns, 1), 'a deadline takes nothing along, so it goes on');

  const report = await statusWith(1);
  t.match(report, 'kube-tether is working only in PART.');
  for (const resource of WITHHELD)
    t.match(report, new RegExp(`watches +FAILED +what needs ${resource} has stopped: .*forbidden`));
  await setRules(role.rules);
  t.match(await statusWith(0), 'kube-tether is working.', 'and it resumes with the right');
  await t.resolves(gone(ns, 'Pod', 'brief'));
});

await t.test('--ignore=true is warned of, at the start and by status', async (t) => {
  await service.restart({ args: ['--ignore=true'] });
  t.match(service.logs.findLast(({ level }) => level === 'warn').msg, '--ignore=true turns everything off');
  t.match(
    await statusWith(0),
    /is working, but see the warning[^]*settings +warning +--ignore=true turns everything off/,
  );
});
