import { cronJob, deployment, pod } from '../support/builders.js';
import { waitFor } from '../support/index.js';
import { reviewProbe } from './review-probe.js';
import {
  follow,
  inParallel,
  plainClient,
  plainKubeconfig,
  progress,
  range,
  secondsToDeletePods,
  UNSCHEDULED,
  startBenchCluster,
  startRecommended,
  untilQuiet,
  untilRunning,
} from './stage.js';
import { median, quantile, result, turnAbout } from './statistics.js';

const PODS = 1000;
const ROUNDS = 21;

/**
 * Most of the cost is the API server's. Beyond what the plain client causes, the controllers keep updating the parents,
 * and the service follows two watch events and logs a line for each pod. The small teardown beside the big one is a
 * chain of requests: the first two wait behind 64 deletes, and one is a list of the whole namespace.
 */
export async function teardown(t) {
  const cluster = await startBenchCluster(t);
  const service = await startRecommended(t, cluster);
  const client = plainClient(t, await plainKubeconfig(cluster));
  const withReviews = await reviewProbe(t, cluster, service);

  /** Gives a function that deletes one of these Deployments and resolves to the seconds until it is gone. */
  async function prepare(mode, sizes) {
    const ns = await cluster.namespace({ mode });
    for (const [name, replicas] of Object.entries(sizes))
      await ns.create(deployment(name, { replicas, ...UNSCHEDULED }));
    await untilRunning(
      t,
      ns,
      Object.values(sizes).reduce((sum, each) => sum + each),
      'Pending',
    );
    const { goneAt } = await follow(t, ns, 'Deployment');
    await untilQuiet();
    return async (name, options) => {
      const startedAt = performance.now();
      await ns.remove('Deployment', name, options);
      await waitFor(`${name} to go`, () => goneAt.get(name), { timeout: 600_000, interval: 20 });
      if ((await ns.list('Pod', { labelSelector: `app=${name}` })).length > 0) throw new Error(`pods outlived ${name}`);
      return (goneAt.get(name) - startedAt) / 1000;
    };
  }

  async function plain() {
    // Elsewhere each delete would pay for the chart's policy, which ours are spared.
    const ns = await cluster.namespace({ mode: 'enforce' });
    // The size of a Deployment's pods, under a parent whose controller leaves them alone.
    const like = {
      owner: await ns.create(cronJob('big')),
      labels: { app: 'big', 'pod-template-hash': '6b84766fb' },
      ...UNSCHEDULED,
    };
    await inParallel(32, range(PODS), (index) => ns.create(pod(`big-${index}`, like)));
    return secondsToDeletePods(client, ns);
  }

  const deletesDone = () => service.logs.filter(({ reason }) => reason === 'Teardown').length;
  async function small() {
    const remove = await prepare('enforce', { big: PODS, alone: 3, beside: 3 });
    const alone = await remove('alone');
    await untilQuiet();
    service.logs.length = 0;
    const big = remove('big');
    await waitFor('the big teardown to be under way', () => deletesDone() > 50, { interval: 5 });
    return { alone, beside: await remove('beside'), big: await big };
  }

  progress('taking turns');
  // A new leader waits out --settle before its first release, and no contender's code is compiled yet.
  const probed = await prepare('enforce', { big: PODS });
  const latencies = await withReviews(() => probed('big'));
  await plain();
  await small();
  const samples = await turnAbout(ROUNDS, {
    plain,
    small,
    alone: async () => (await prepare('enforce', { big: PODS }))('big'),
  });
  progress('stock Foreground deletion, once: its time is set by a rate limit');
  const stock = await (await prepare(undefined, { big: PODS }))('big', { propagationPolicy: 'Foreground' });

  const of = (name) => samples.small.map((sample) => sample[name]);
  const big = { work: 'Teardown of 1,000 pods', unit: ' s', ours: of('big'), inManual: true };
  const beside = { work: 'Teardown of 3 pods, begun beside it', unit: ' s', ours: of('beside') };
  const alone = { work: 'Teardown of 1,000 pods, with none beside it', unit: ' s', ours: samples.alone };
  const byPlain = { baseline: samples.plain, against: 'a plain client that deletes the 1,000' };
  return [
    result({ ...big, ...byPlain, must: 1.4, goal: 1.1 }),
    result({
      ...big,
      baseline: [stock],
      against: 'stock Foreground deletion',
      score: stock / median(of('big')),
      scoreUnit: '× faster',
      atLeast: true,
      must: 10,
    }),
    result({ ...beside, ...byPlain, must: 0.25, goal: 0.1, inManual: true }),
    result({ ...beside, baseline: of('alone'), against: 'itself alone' }),
    result({ ...alone, ...byPlain, must: 1.4, goal: 1.1 }),
    result({ work: 'A review during the big teardown, p99', unit: ' ms', ours: [quantile(latencies, 0.99)] }),
  ];
}
