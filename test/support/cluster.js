import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startSandbox } from '#dist/sandbox/sandbox.js';
import { Workspace } from '#dist/sandbox/workspace.js';
import { KubeClient } from '#dist/src/kube/api/client.js';
import { LABELS } from '#dist/src/model/names.js';
import { rawApi } from './api.js';
import { auditEvents, auditFlags } from './audit-log.js';
import { installDeploymentConfigs } from './deployment-config-crd.js';
import { clientProgram } from './clients.js';
import { run, showProgress } from './programs.js';
import { waitFor } from './wait-for.js';

/** Go collects a small heap all the time, which takes much of two cores. */
export const LESS_COLLECTING = { GOGC: '300', GOMEMLIMIT: '1500MiB' };
/** So do its spare threads, which spin while they look for work. */
export const FRUGAL_GO = { ...LESS_COLLECTING, GOMAXPROCS: '1' };

/**
 * A sandbox for the length of test `t`. Takes the options of `startSandbox`, and:
 * - `deploymentConfigs: true` serves that kind from the start;
 * - `audit: true` records requests for `cluster.auditEvents()`.
 */
export async function startCluster(t, { deploymentConfigs, audit, ...options } = {}) {
  const log = audit ? new Workspace('tether-audit-') : undefined;
  t.teardown(() => log?.close());
  const sandbox = await startSandbox({
    onProgress: showProgress,
    env: FRUGAL_GO,
    beforeControllers: deploymentConfigs ? installDeploymentConfigs : undefined,
    ...options,
    apiServerFlags: [...(log ? auditFlags(log.dir) : []), ...(options.apiServerFlags ?? [])],
  });
  t.teardown(() => {
    if (t.passing?.() === false) showFailedCalls(sandbox);
    return sandbox.stop();
  });
  return { ...clusterOf(t, sandbox), auditEvents: log && (() => auditEvents(log.dir)) };
}

/** Admission fails open, so a call that was late shows in a test only as a missing stamp or denial. */
function showFailedCalls({ dir }) {
  const lines = readFileSync(join(dir, 'kube-apiserver.log'), 'utf8').split('\n');
  for (const line of lines.filter((each) => each.includes('failing open')).slice(-20)) showProgress(line);
}

/** The sandbox's own members, with the raw API and the command-line clients of its administrator. */
function clusterOf(t, sandbox) {
  const cluster = {
    ...sandbox,
    ...access(sandbox),

    /** The same API and clients, working in an existing namespace. */
    in: (name) => ({ name, client: sandbox.client, ...access(sandbox, name) }),

    /** The same API and clients, for one of the `users` that the cluster was started with. */
    as(user, namespace) {
      const kubeconfig = sandbox.kubeconfigOf(user);
      const client = new KubeClient({ kubeconfig });
      t.teardown(() => client.close());
      return { kubeconfig, ...access({ ...sandbox, kubeconfig, client }, namespace) };
    },

    /** Makes a namespace in which pods can be created, and returns `cluster.in` of it. */
    async namespace({ name = `test-${randomBytes(4).toString('hex')}`, mode, labels, annotations } = {}) {
      const metadata = { name, labels: { [LABELS.mode]: mode, ...labels }, annotations };
      await cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata });
      const namespace = cluster.in(name);
      await waitFor(`the service account of ${name}`, () => namespace.get('ServiceAccount', 'default'));
      return namespace;
    },

    installDeploymentConfigs: () => installDeploymentConfigs(sandbox.client),
  };
  return cluster;
}

function access({ client, kubeconfig, binDir, dir }, namespace) {
  // With a home of their own, the clients neither read the user's settings nor write to the user's caches.
  const env = { PATH: process.env.PATH, HOME: dir, KUBECONFIG: kubeconfig, ...FRUGAL_GO };
  const scope = namespace ? ['--namespace', namespace] : [];
  const command =
    (locate) =>
    async (args, options = {}) =>
      run(await locate(), [...scope, ...args], { ...options, env: { ...env, ...options.env } });

  return {
    ...rawApi(client, namespace),
    /** For a test that spawns a client itself. */
    env,
    // Each takes `(args, { input, env, cwd, signal })` and gives `{ code, stdout, stderr }`. `input` may be an object.
    kubectl: command(() => join(binDir, 'kubectl')),
    helm: command(() => clientProgram('helm')),
    helm3: command(() => clientProgram('helm3')),
    // For test/node alone: only conda-forge has it.
    oc: command(() => clientProgram('oc')),
  };
}
