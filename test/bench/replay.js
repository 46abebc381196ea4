import { formatTime } from '#dist/src/base/time.js';
import { KINDS } from '#dist/src/model/kinds.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { realisticDeployment } from './realistic.js';
import { reviewProbe } from './review-probe.js';
import {
  peakMiB,
  plainClient,
  progress,
  range,
  residentMiB,
  secondsOf,
  untilLeading,
  startBenchCluster,
  startRecommended,
  untilQuiet,
  untilRunning,
} from './stage.js';
import { median, quantile, result, turnAbout } from './statistics.js';

const ROUNDS = 1;
const PODS = 150_000;
const PODS_PER_DEPLOYMENT = 5;
const PER_NAMESPACE = { pods: 15, replicasets: 3, deployments: 3, namespaces: 1 };
const KIND_OF = { pods: 'Pod', replicasets: 'ReplicaSet', deployments: 'Deployment', namespaces: 'Namespace' };

const uid = (prefix, index) => `${prefix}-0000-4000-8000-${String(index).padStart(12, '0')}`;

/** Functions that give the nth copy of a real object of each resource, as text, with its names and UIDs changed. */
async function copiersOf(t, cluster) {
  const ns = await cluster.namespace({ name: 'model-namespace', mode: 'enforce' });
  await ns.create(realisticDeployment('model-app', 1));
  await untilRunning(t, ns, 1);
  const models = { namespaces: await cluster.get('Namespace', ns.name) };
  for (const resource of ['pods', 'replicasets', 'deployments']) [models[resource]] = await ns.list(KIND_OF[resource]);

  const copier = (resource) => {
    const { name, annotations } = models.pods.metadata;
    const appOf = (index) => (resource === 'pods' ? Math.floor(index / PODS_PER_DEPLOYMENT) : index);
    const namespaceOf = (index) => Math.floor(index / PER_NAMESPACE[resource]);
    // No two pods have the same marks, which would flatter the memory.
    const times = ['last-progress', 'pending-deadline'].map((mark) => annotations[`kube-tether.io/${mark}`]);
    const changes = {
      [name]: (index) => `${name.slice(0, -5).replace('model-app', `app-${appOf(index)}`)}${index}`,
      [models.pods.metadata.uid]: (index) => uid('00000001', index),
      [models.replicasets.metadata.uid]: (index) => uid('00000002', appOf(index)),
      [models.deployments.metadata.uid]: (index) => uid('00000003', appOf(index)),
      [models.namespaces.metadata.uid]: (index) => uid('00000004', namespaceOf(index)),
      'model-namespace': (index) => `team-${namespaceOf(index)}`,
      'model-app': (index) => `app-${appOf(index)}`,
      ...Object.fromEntries(times.map((time) => [time, (index) => formatTime(Date.parse(time) - index * 1000)])),
    };
    const parts = JSON.stringify(models[resource]).split(new RegExp(`(${Object.keys(changes).join('|')})`));
    return (index) => parts.map((part, at) => (at % 2 ? changes[part](index) : part)).join('');
  };
  return Object.fromEntries(Object.keys(models).map((resource) => [resource, copier(resource)]));
}

/** More pods than a small machine's etcd can hold: a proxy puts copies in front of the real API server's lists. */
export async function replay(t) {
  const cluster = await startBenchCluster(t);
  const service = await startRecommended(t, cluster);
  const proxy = await startFaultProxy(t, cluster, { kubeconfig: service.kubeconfig });
  const copiers = await copiersOf(t, cluster);
  const withReviews = await reviewProbe(t, cluster, service);
  let namespaces;

  proxy.on({ list: true, resource: Object.keys(copiers), namespace: undefined }, async ({ request, reply }) => {
    const { resource, query } = request;
    const from = Number(query.continue ?? 0);
    const count = Math.min(Number(query.limit), namespaces * PER_NAMESPACE[resource] - from);
    const page =
      count > 0
        ? `{"metadata":{"continue":"${from + count}"},"items":[${range(count).map((index) => copiers[resource](from + index))}]}`
        : JSON.stringify(await cluster.client.call('GET', request.path));
    reply({ code: 200, headers: { 'content-type': 'application/json' }, body: page });
  });

  async function start(pods) {
    progress(`${pods} pods`);
    namespaces = pods / PER_NAMESPACE.pods;
    await service.stop();
    await untilQuiet();
    const seconds = await secondsOf(() => service.restart({ kubeconfig: proxy.kubeconfig, readyTimeout: 300_000 }));
    let leading = seconds;
    const latencies = await withReviews(async () => (leading += await secondsOf(() => untilLeading(service))));
    await untilQuiet();
    const held = (await service.metrics()).sum('kube_tether_cached_objects', { resource: 'pods' });
    if (held !== pods + 1) throw new Error(`the service holds ${held} pods, not ${pods + 1}`);
    return {
      seconds,
      leading,
      p99: quantile(latencies, 0.99),
      resident: residentMiB(service.pid),
      peak: peakMiB(service.pid),
    };
  }

  async function download() {
    progress('a plain client');
    namespaces = PODS / PER_NAMESPACE.pods;
    await service.stop();
    await untilQuiet();
    const client = plainClient(t, proxy.kubeconfig);
    async function read(kind) {
      let next = '';
      do {
        const root = KINDS[kind].group ? '/apis/apps/v1' : '/api/v1';
        next = (await client.call('GET', `${root}/${KINDS[kind].plural}?limit=500${next && `&continue=${next}`}`))
          .metadata.continue;
      } while (next);
    }
    return secondsOf(() => Promise.all(Object.values(KIND_OF).map(read)));
  }
  const { few, many, plain } = await turnAbout(ROUNDS, {
    few: () => start(PODS / 10),
    many: () => start(PODS),
    plain: download,
  });

  const of = (samples, name) => samples.map((sample) => sample[name]);
  const row = (name, unit) => ({ unit, ours: of(many, name), baseline: of(few, name), against: 'at 15,000 pods' });
  const inMiB = (name) => ({ ...row(name, ' MiB'), score: median(of(many, name)), scoreUnit: ' MiB' });
  const byPlain = { baseline: plain, against: 'downloading and parsing the lists' };
  return [
    result({ work: 'Start until ready, at 150,000 pods', ...row('seconds', ' s'), ...byPlain, must: 0.5 }),
    result({
      work: 'Start until it leads, at 150,000 pods',
      ...row('leading', ' s'),
      ...byPlain,
      must: 1.1,
      goal: 0.5,
      inManual: true,
    }),
    result({ work: 'The same', ...row('leading', ' s'), must: 10 }),
    result({ work: 'A review between the two, p99', unit: ' ms', ours: of(many, 'p99') }),
    result({ work: 'Resident memory there', ...inMiB('resident'), must: 400, goal: 300, inManual: true }),
    result({ work: 'The same, at the peak of that start', ...inMiB('peak'), goal: 400 }),
  ];
}
