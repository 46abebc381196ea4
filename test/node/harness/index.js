import { kubernetesVersion } from '#dist/sandbox/binaries.js';
import { SimulatedNode } from '#dist/sandbox/simulated-node.js';
import { KubeClient } from '#dist/src/kube/api/client.js';
import { auditEvents } from '../../support/audit-log.js';
import { IMAGE } from '../../support/builders.js';
import { clusterOf } from '../../support/cluster.js';
import { ctr } from './containerd.js';
import { askHarness } from './control.js';
import { NODE_NAME } from './kubelet.js';

const REGISTRATIONS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];

/**
 * The harness's cluster, as `startCluster` gives one, with a real kubelet as `node`. The test files share it, so when
 * test `t` ends, its kubelet is started again and the webhooks and `test-` namespaces made meanwhile are deleted.
 */
export async function nodeCluster(t) {
  const { kubeconfigs, auditDir, ...facts } = await askHarness('describe');
  const client = new KubeClient({ kubeconfig: kubeconfigs.admin });
  const simulated = [];

  const sandbox = {
    ...facts,
    client,
    kubeconfig: kubeconfigs.admin,
    kubeconfigOf: (user) => kubeconfigs[user],
  };

  const cluster = {
    ...clusterOf(t, sandbox),
    auditEvents: () => auditEvents(auditDir),
    node: { name: NODE_NAME, stop: () => askHarness('stopKubelet'), start: () => askHarness('startKubelet') },

    /** A simulated node beside the real one. */
    async addNode(name, options) {
      const node = new SimulatedNode(client, name, kubernetesVersion(process.env), options);
      simulated.push(node);
      await node.start();
      return node;
    },

    ctr,
    /** Makes busybox available under another name, such as one whose pull has been failing. */
    tagImage: (name) => ctr(['images', 'tag', '--force', IMAGE, name]),

    /** Kills a created pod's sandbox and containers, as a reboot would. */
    async killSandbox({ metadata }) {
      const ofPod = await ctr(['containers', 'list', '--quiet', `labels."io.kubernetes.pod.uid"==${metadata.uid}`]);
      const running = (await ctr(['tasks', 'list', '--quiet'])).split('\n').filter((id) => id && ofPod.includes(id));
      if (running.length === 0) throw new Error(`nothing of pod ${metadata.name} is running`);
      for (const id of running) {
        // One may end by itself once another has.
        await ctr(['tasks', 'kill', '--signal', 'SIGKILL', id]).catch((error) => {
          if (!/not found|already finished/.test(error.message)) throw error;
        });
      }
    },
  };

  async function disposable() {
    const namespaces = (await cluster.list('Namespace')).filter(({ metadata }) => metadata.name.startsWith('test-'));
    return [...(await Promise.all(REGISTRATIONS.map((kind) => cluster.list(kind)))).flat(), ...namespaces];
  }
  const before = new Set((await disposable()).map(({ metadata }) => metadata.uid));

  t.teardown(async () => {
    for (const { kind, metadata } of await disposable()) {
      if (!before.has(metadata.uid) && !metadata.deletionTimestamp) await cluster.remove(kind, metadata.name);
    }
    for (const node of simulated) await ((await cluster.get('Node', node.name)) ? node.remove() : node.stop());
    await cluster.node.start();
    client.close();
  });
  return cluster;
}
