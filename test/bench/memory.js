import { waitFor } from '../support/index.js';
import { realisticDeployment } from './realistic.js';
import {
  inParallel,
  peakMiB,
  progress,
  range,
  residentMiB,
  startBenchCluster,
  startRecommended,
  untilLeading,
  untilQuiet,
  untilRunning,
} from './stage.js';
import { figure, median, result } from './statistics.js';

const PODS = 10_000;
const RESTARTS = 1;

/** On the real API server, which `replay` has to do without. */
export async function memory(t) {
  const cluster = await startBenchCluster(t);
  const service = await startRecommended(t, cluster);
  const cachedPods = async () => (await service.metrics()).sum('kube_tether_cached_objects', { resource: 'pods' });

  async function afterRestarts(pods) {
    const samples = { resident: [], peak: [] };
    while (samples.peak.length < RESTARTS) {
      await service.restart();
      await untilLeading(service);
      await untilQuiet();
      if ((await cachedPods()) !== pods) throw new Error(`the service holds ${await cachedPods()} pods, not ${pods}`);
      samples.resident.push(residentMiB(service.pid));
      samples.peak.push(peakMiB(service.pid));
    }
    return samples;
  }

  const idle = await afterRestarts(0);
  progress(`making ${PODS} pods`);
  const ns = await cluster.namespace({ mode: 'enforce' });
  await inParallel(4, range(PODS / 50), (index) => ns.create(realisticDeployment(`web-${index}`, 50)));
  await untilRunning(t, ns, PODS);
  await waitFor('the service to hold them', async () => (await cachedPods()) === PODS);
  await untilQuiet();
  const admitted = residentMiB(service.pid);
  const [{ length }] = (await ns.list('Pod', { limit: 1 })).map((each) => JSON.stringify(each));
  const loaded = await afterRestarts(PODS);

  await cluster.patch('Namespace', ns.name, { metadata: { labels: { 'kube-tether.io/mode': 'off' } } });
  await waitFor('the service to drop them', async () => (await cachedPods()) === 0);
  const optedOut = await afterRestarts(0);

  const work = `Resident memory, 10,000 pods of ${figure(length / 1000)} kB`;
  const row = { unit: ' MiB', scoreUnit: ' MiB', baseline: idle.resident, against: 'an idle service' };
  const scored = (name, ours, targets) => result({ ...row, work: name, ours, score: median(ours), ...targets });
  return [
    scored(`${work}, after a start`, loaded.resident, { must: 200, goal: 150 }),
    scored('The same, at the peak of that start', loaded.peak, { baseline: idle.peak }),
    scored('The same, having admitted them all', [admitted], { must: 200, goal: 150 }),
    scored('The same, in a namespace that did not opt in', optedOut.resident),
  ];
}
