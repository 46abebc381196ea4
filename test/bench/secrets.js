import { setTimeout as sleep } from 'node:timers/promises';
import { LESS_COLLECTING, startCluster } from '../support/cluster.js';
import { secret } from '../support/named-kinds.js';
import { eventOn, ours } from '../support/outcomes.js';
import { inParallel, peakMiB, progress, range, residentMiB, startRecommended, withCleanUp } from './stage.js';
import { result } from './statistics.js';

const SECRETS = 50_000;
/** V8 gives back what a list left in its heap only once the process has been idle for a while. */
const REST_MS = 60_000;

async function startWithSecrets(t) {
  const cluster = await startCluster(t, { env: LESS_COLLECTING });
  const service = await startRecommended(t, cluster, { lifetimeKinds: ['secrets'] });
  const ns = await cluster.namespace({ mode: 'enforce' });

  async function lasting(marker) {
    // A watch keeps its order, so the service has seen every Secret once it has seen this one.
    await ns.create(secret(marker, { annotations: ours({ ttl: '1d' }) }));
    await eventOn(ns, marker, 'TtlSet');
    await sleep(REST_MS);
    return residentMiB(service.pid);
  }
  return { service, ns, lasting };
}

/** What Secrets with none of our keys cost in memory, in an enforced namespace, once they are a named kind. */
export async function secrets(t) {
  // The service with none rests meanwhile, in a cluster of its own.
  const resting = withCleanUp(async (t) => (await startWithSecrets(t)).lasting('idle'));
  const { service, ns, lasting } = await startWithSecrets(t);
  progress(`making ${SECRETS} Secrets`);
  const labels = { owner: 'helm', status: 'superseded' };
  await inParallel(16, range(SECRETS), (index) =>
    ns.create(secret(`release-${index}`, { labels }, { key: 'x'.repeat(1000) })),
  );
  const watched = await lasting('watched');
  await service.restart({ readyTimeout: 600_000 });
  const listed = await lasting('listed');

  const idle = await resting;

  const row = (work, ours, must) =>
    result({
      work,
      unit: ' MiB',
      ours: [ours],
      baseline: [idle],
      against: 'with none',
      score: ours - idle,
      scoreUnit: ' MiB more',
      must,
    });
  return [
    row('Resident memory, 50,000 Secrets, a minute after a start', listed, 20),
    row('The same, at the peak of that start', peakMiB(service.pid)),
    row('The same, a minute after they were all made', watched, 20),
  ];
}
