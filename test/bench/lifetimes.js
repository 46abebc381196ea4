import { tetherJson } from '../support/tether.js';
import { createPods, expireTogether, NO_RATE_LIMIT } from './expiring.js';
import {
  plainClient,
  plainKubeconfig,
  progress,
  secondsOf,
  secondsToDeletePods,
  startBenchCluster,
  startRecommended,
  untilQuiet,
} from './stage.js';
import { result, turnAbout } from './statistics.js';

const PODS = 10_000;
const COMMAND_ROUNDS = 7;

/**
 * Beyond the plain client's deletes, the cost is the reads before them, the Events, and the service's own time.
 */
export async function lifetimes(t) {
  const cluster = await startBenchCluster(t);
  // The brakes count every delete, and hold none.
  const args = [NO_RATE_LIMIT, `--brake=${2 * PODS}`, `--cluster-brake=${2 * PODS}`];
  const service = await startRecommended(t, cluster, { args });
  const client = plainClient(t, await plainKubeconfig(cluster));

  progress('plan and scan');
  const unmanaged = await cluster.namespace();
  await createPods(unmanaged, 'pod', PODS, '30m');
  const command = (name, isWhole) => () =>
    secondsOf(async () => {
      const { report } = await tetherJson([name, '-n', unmanaged.name], { KUBECONFIG: cluster.kubeconfig });
      if (!isWhole(report)) throw new Error(`tether ${name} has missed some pods`);
    });
  await untilQuiet();
  const { plan, scan } = await turnAbout(COMMAND_ROUNDS, {
    plan: command('plan', ({ actions }) => actions.length === PODS),
    scan: command('scan', ({ scanned }) => scanned.pods === PODS),
  });

  async function plain() {
    progress('a plain client');
    // Elsewhere each delete would pay for the chart's policy, which ours are spared.
    const ns = await cluster.namespace({ mode: 'enforce' });
    await createPods(ns, 'pod', PODS);
    return secondsToDeletePods(client, ns);
  }

  const before = await plain();
  progress('lifetimes');
  const ns = await cluster.namespace({ mode: 'enforce' });
  const { seconds, each, withEvents } = await expireTogether(cluster, service, ns, 'pod', PODS);
  if ((await ns.list('Pod')).length > 0) throw new Error('some pods have stayed');
  await withEvents();
  const after = await plain();

  return [
    result({
      work: '10,000 lifetimes that end together',
      unit: ' s',
      ours: [seconds],
      baseline: [before, after],
      against: 'a plain client',
      must: 1.6,
      goal: 1.3,
      inManual: true,
    }),
    result({
      work: 'The same, requests for each, Events aside',
      unit: '',
      ours: [each.requests],
    }),
    result({
      work: '`tether plan`, 10,000 pods that all expire',
      unit: ' s',
      ours: plan,
      baseline: scan,
      against: '`tether scan`',
      must: 1.5,
    }),
  ];
}
