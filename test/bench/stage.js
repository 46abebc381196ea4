// What every benchmark stands on.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { Workspace } from '#dist/sandbox/workspace.js';
import { KubeClient } from '#dist/src/kube/api/client.js';
import { listWatch } from '#dist/src/kube/cache/list-watch.js';
import { KINDS } from '#dist/src/model/kinds.js';
import { startCluster, startService, waitFor } from '../support/index.js';
import { pod } from '../support/builders.js';
import { CHART } from '../support/manifests.js';
import { defineKind, releaseWith } from '../support/named-kinds.js';
import { gone } from '../support/outcomes.js';
import { grant } from '../support/rights.js';
import { kubeconfigOfAccount } from '../support/service-account.js';
import { FAST_CONTROLLERS } from '../support/trees.js';

export const MIB = 1024 * 1024;
export const range = (length) => Array.from({ length }, (_, index) => index);
export const progress = (message) => console.error(`  ${message}`);

/** Runs `work` with the part of a tap test that the test support needs: something to register clean-ups with. */
export async function withCleanUp(work) {
  const steps = [];
  try {
    return await work({ teardown: (step) => steps.push(step) });
  } finally {
    for (const step of steps.reverse()) await step();
  }
}

export function spawn(t, program, args, env = {}) {
  const workspace = new Workspace('tether-bench-');
  t.teardown(() => workspace.close());
  return workspace.spawn(program, args, { env: { PATH: process.env.PATH, ...env }, output: 'ignore' });
}

/**
 * The garbage collector, which is the stock baseline, keeps its default rate. It runs in a process of its own so that
 * the other controllers can be fast, or making the pods would take hours.
 */
export async function startBenchCluster(t) {
  const cluster = await startCluster(t, {
    env: {},
    controllerManagerFlags: [...FAST_CONTROLLERS, '--controllers=*,-garbage-collector-controller'],
  });
  const flags = ['--leader-elect=false', '--secure-port=0', '--controllers=garbage-collector-controller'];
  spawn(t, join(cluster.binDir, 'kube-controller-manager'), [`--kubeconfig=${cluster.kubeconfig}`, ...flags]);
  const owner = await cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'owner' } });
  await cluster.create(pod('dependent', { owner, grace: 0 }));
  await cluster.remove('ConfigMap', 'owner');
  await gone(cluster, 'Pod', 'dependent');
  return cluster;
}

/**
 * The service as the README installs it, with a custom parent kind named. `more` are further chart values, and `args`
 * further flags, which win.
 */
export async function startRecommended(t, cluster, { args = [], ...more } = {}) {
  await defineKind(cluster, 'Widget', 'bench.example');
  const recommended = parse(readFileSync(`${CHART}/values-recommended.yaml`, 'utf8'));
  const release = await releaseWith(cluster, { ...recommended, parentKinds: ['widgets.bench.example'], ...more });
  const flags = Object.entries({ ...recommended.settings, ...recommended.server }).map(
    ([key, value]) => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}=${value}`,
  );
  const options = { ...release, args: [...release.args, ...flags, ...args] };
  return Object.assign(await startService(t, cluster, options), { args: options.args });
}

/** A service account's, since an administrator skips RBAC and the API server's queues. The chart's policy lets it be. */
export async function plainKubeconfig(cluster) {
  const { name: namespace } = await cluster.namespace();
  await cluster.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'plain', namespace } });
  const rule = { resources: ['pods', 'replicasets', 'deployments', 'namespaces'], verbs: ['list', 'delete'] };
  await grant(cluster, `system:serviceaccount:${namespace}:plain`, [rule]);
  return kubeconfigOfAccount(cluster, namespace, 'plain');
}

export function plainClient(t, kubeconfig) {
  const client = new KubeClient({ kubeconfig });
  t.teardown(() => client.close());
  return client;
}

/** For pods that no scheduler takes. They cost far less to make, and go at once when deleted. */
export const UNSCHEDULED = { podSpec: { schedulerName: 'nobody' } };

export async function inParallel(width, items, work) {
  const rest = items[Symbol.iterator]();
  await Promise.all(
    range(width).map(async () => {
      for (const item of rest) await work(item);
    }),
  );
}

/** Follows the objects of a kind in a namespace, more cheaply than polling would. */
export async function follow(t, { client, name: namespace }, kind, metadataOnly = true) {
  const objects = new Map();
  const abort = new AbortController();
  const goneAt = new Map();
  const stop = () => abort.abort();
  t.teardown(stop);
  await new Promise((listed) => {
    const put = ({ metadata, status }) => objects.set(metadata.name, status?.phase);
    const remove = ({ metadata }) => objects.delete(metadata.name) && goneAt.set(metadata.name, performance.now());
    listWatch(client, KINDS[kind], { namespace, metadataOnly }, { put, remove, listed }, abort.signal);
  });
  return { objects, goneAt, stop };
}

export async function untilRunning(t, ns, count, wanted = 'Running') {
  const { objects, stop } = await follow(t, ns, 'Pod', false);
  const running = () => [...objects.values()].filter((phase) => phase === wanted).length;
  await waitFor(`${count} pods to be ${wanted}`, () => running() >= count, { timeout: 1_200_000, interval: 200 });
  stop();
}

/** Waits until the machine's cores are mostly idle, so that one trial does not pay for the one before. */
export async function untilQuiet() {
  const ticks = () => readFileSync('/proc/stat', 'utf8').split('\n')[0].split(/\s+/).slice(1, 9).map(Number);
  let before;
  const isQuiet = () => {
    const now = ticks();
    const spent = before && now.map((each, index) => each - before[index]);
    before = now;
    return spent && spent[3] / spent.reduce((sum, each) => sum + each) > 0.7;
  };
  await waitFor('a quiet machine', isQuiet, { timeout: 10_000, interval: 250 }).catch(() =>
    progress('the machine is busy'),
  );
}

function procValue(pid, file, name) {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))[1]);
}

export const residentMiB = (pid) => procValue(pid, 'status', 'VmRSS') / 1024;
export const peakMiB = (pid) => procValue(pid, 'status', 'VmHWM') / 1024;
export const bytesRead = (pid) => procValue(pid, 'io', 'rchar');

export function cpuSeconds(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / 100;
}

export async function secondsOf(work) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** The baseline of bulk deletes: a client that already has the list, with 64 requests in flight. */
export async function secondsToDeletePods(client, { name: namespace }) {
  const pods = await client.list(KINDS.Pod, { namespace, metadataOnly: true });
  await untilQuiet();
  return secondsOf(() => inParallel(64, pods, ({ metadata }) => client.delete(KINDS.Pod, metadata)));
}

/** It has then listed everything. */
export function untilLeading(service) {
  const leads = async () => (await service.metrics()).sum('kube_tether_leader') === 1;
  return waitFor('the service to lead', leads, { timeout: 300_000, interval: 250 });
}
