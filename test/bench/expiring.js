// Pods whose lifetimes all end in one second.
import { setTimeout as sleep } from 'node:timers/promises';
import { pod } from '../support/builders.js';
import { waitFor } from '../support/index.js';
import { annotate, ours } from '../support/outcomes.js';
import { tether } from '../support/tether.js';
import { cpuSeconds, inParallel, range, UNSCHEDULED } from './stage.js';

export const NO_RATE_LIMIT = '--max-actions-per-minute=600000';

export function createPods(ns, prefix, count, ttl) {
  const annotations = ttl && ours({ ttl });
  return inParallel(32, range(count), (index) => ns.create(pod(`${prefix}-${index}`, { annotations, ...UNSCHEDULED })));
}

async function spentBy(service) {
  const { sum } = await service.metrics();
  return {
    deletes: sum('kube_tether_actions_total', { action: 'delete', result: 'done' }),
    // Events, which are all but a few of the creates, are written behind.
    requests: sum('kube_tether_api_requests_total') - sum('kube_tether_api_requests_total', { method: 'POST' }),
    creates: sum('kube_tether_api_requests_total', { method: 'POST' }),
    cpu: cpuSeconds(service.pid),
  };
}

/** Until the service has written the Events and marks that it has. */
function untilWritesEnd(service) {
  let last;
  async function isStill() {
    const { creates, requests } = await spentBy(service);
    return last === (last = creates + requests);
  }
  return waitFor('the writes to end', isStill, { timeout: 300_000, interval: 300 });
}

/**
 * Making the pods takes an unknown time, so their lifetimes are short and a pause holds them. Then the pause is given
 * an end, at which each pod's timer fires. Gives the seconds from then until the last is gone, and what was spent.
 */
export async function expireTogether(cluster, service, ns, prefix, count) {
  async function pause(...flags) {
    const { code, stderr } = await tether(['pause', '-n', ns.name, ...flags], cluster.env);
    if (code !== 0) throw new Error(stderr);
    const { data } = await cluster.get('ConfigMap', 'kube-tether-pause', { namespace: 'kube-tether' });
    return Date.parse(JSON.parse(data[`namespace.${ns.name}`]).until);
  }
  const until = (what, isSo) => waitFor(what, isSo, { timeout: 600_000, interval: 200 });

  // Their ends are brought forward, so that the brake counts them.
  const configure = (settings) => annotate(cluster, 'Namespace', ns.name, settings);
  await pause();
  await configure({ 'keep-until': 'forever', 'expiry-notice': '1s' });
  await createPods(ns, prefix, count, '1s');
  await untilWritesEnd(service);
  await configure({ 'keep-until': null });
  await until('all to be due', async () => (await service.metrics()).sum('kube_tether_held_actions') === count);
  await untilWritesEnd(service);
  const endAt = await pause('--for=4s');
  await sleep(endAt - Date.now() - 200);
  const before = await spentBy(service);
  await until(`${count} deletes`, async () => (await spentBy(service)).deletes >= before.deletes + count);
  const seconds = (Date.now() - endAt) / 1000;
  async function eachCost() {
    const after = await spentBy(service);
    return Object.fromEntries(Object.keys(after).map((name) => [name, (after[name] - before[name]) / count]));
  }
  return { seconds, each: await eachCost(), withEvents: () => untilWritesEnd(service).then(eachCost) };
}
