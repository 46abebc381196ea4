import { KINDS } from '#dist/src/model/kinds.js';
import { deployment } from '../support/builders.js';
import { waitFor } from '../support/index.js';
import {
  bytesRead,
  follow,
  inParallel,
  progress,
  range,
  startBenchCluster,
  startRecommended,
  UNSCHEDULED,
  untilQuiet,
  untilRunning,
} from './stage.js';
import { result, turnAbout } from './statistics.js';

const ROUNDS = 1;

/** Whether the cost of one teardown grows with the number beside it. Bytes are all that the service reads, watches too. */
export async function manyParents(t) {
  const cluster = await startBenchCluster(t);
  const service = await startRecommended(t, cluster);
  const spent = async () => ({
    requests: (await service.metrics()).sum('kube_tether_api_requests_total'),
    bytes: bytesRead(service.pid) / 1024,
  });

  async function tearDown(count) {
    progress(`${count} Deployments`);
    const ns = await cluster.namespace({ mode: 'enforce' });
    const names = range(count).map((index) => `web-${index}`);
    await inParallel(8, names, (name) => ns.create(deployment(name, { replicas: 3, ...UNSCHEDULED })));
    await untilRunning(t, ns, 3 * count, 'Pending');
    const { objects, goneAt } = await follow(t, ns, 'Deployment');
    await untilQuiet();

    const before = await spent();
    const startedAt = performance.now();
    await inParallel(64, names, (name) => ns.client.delete(KINDS.Deployment, { namespace: ns.name, name }));
    await waitFor('every Deployment to go', () => objects.size === 0, { timeout: 600_000 });
    if ((await ns.list('Pod')).length > 0) throw new Error('pods outlived their Deployments');
    // Events are written behind, and belong to the cost.
    await untilQuiet();
    const after = await spent();
    return {
      time: (Math.max(...goneAt.values()) - startedAt) / count,
      requests: (after.requests - before.requests) / count,
      bytes: (after.bytes - before.bytes) / count,
    };
  }

  await tearDown(100);
  const { few, many } = await turnAbout(ROUNDS, { few: () => tearDown(100), many: () => tearDown(1000) });
  return Object.entries({ time: ' ms', requests: '', bytes: ' KiB' }).map(([name, unit]) => {
    const [ours, baseline] = [many, few].map((samples) => samples.map((sample) => sample[name]));
    return result({
      work: `1,000 Deployments at once, ${name} for each`,
      unit,
      ours,
      baseline,
      against: '100 at once',
      must: 1.5,
      goal: 1.1,
    });
  });
}
