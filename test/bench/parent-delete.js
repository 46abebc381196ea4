import { KINDS } from '#dist/src/model/kinds.js';
import { FINALIZER } from '#dist/src/model/names.js';
import { deployment } from '../support/builders.js';
import { waitFor } from '../support/index.js';
import {
  follow,
  inParallel,
  plainClient,
  plainKubeconfig,
  range,
  startBenchCluster,
  startRecommended,
  untilQuiet,
} from './stage.js';
import { median, result, turnAbout } from './statistics.js';

const ROUNDS = 15;
const DELETES = 60;

/** The cost is the call, its condition, and storing the parent where it would have been dropped. */
export async function parentDelete(t) {
  const cluster = await startBenchCluster(t);
  const service = await startRecommended(t, cluster);
  const client = plainClient(t, await plainKubeconfig(cluster));
  const reviews = async () => (await service.metrics()).sum('kube_tether_reviews_total');

  /** Gives a function that deletes the next of some new Deployments, and resolves to the request's milliseconds. */
  async function deleter(mode) {
    const ns = await cluster.namespace({ mode });
    const names = range(DELETES).map((index) => `web-${index}`);
    await inParallel(8, names, async (name) => {
      const { metadata } = await ns.create(deployment(name, { replicas: 0 }));
      if (Boolean(mode) !== Boolean(metadata.finalizers?.includes(FINALIZER)))
        throw new Error('a create took the wrong path');
    });
    const [parents, children] = [await follow(t, ns, 'Deployment'), await follow(t, ns, 'ReplicaSet')];
    await waitFor('their ReplicaSets', () => children.objects.size === DELETES);
    return async () => {
      const name = names.pop();
      const startedAt = performance.now();
      await client.delete(KINDS.Deployment, { namespace: ns.name, name }, { propagationPolicy: 'Background' });
      const took = performance.now() - startedAt;
      // What follows one delete is not to slow the next.
      const isOver = () => parents.objects.size === names.length && children.objects.size === names.length;
      await waitFor(`${name} to go`, isOver, { interval: 10 });
      if (names.length === 0) for (const each of [parents, children]) each.stop();
      return took;
    };
  }

  async function round() {
    const contenders = { ours: await deleter('enforce'), none: await deleter() };
    await untilQuiet();
    const before = await reviews();
    const samples = await turnAbout(DELETES, contenders);
    if ((await reviews()) - before < DELETES) throw new Error('a delete was not reviewed');
    return samples;
  }

  await round();
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round());
  const of = (contender) => rounds.map((each) => median(each[contender]));
  const work = "A Deployment's delete request, median";
  return [
    result({
      work,
      unit: ' ms',
      ours: of('ours'),
      baseline: of('none'),
      against: 'no webhook',
      must: 1.5,
      goal: 1.3,
      inManual: true,
    }),
  ];
}
