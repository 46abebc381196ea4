import { Daemons } from '#dist/sandbox/daemons.js';
import { Workspace } from '#dist/sandbox/workspace.js';
import { IMAGE } from '../../support/builders.js';
import { LESS_COLLECTING, startCluster } from '../../support/cluster.js';
import { ctr, startContainerd } from './containerd.js';
import { admitApiServer, kubeletOf, NODE_NAME } from './kubelet.js';
import { API_SERVICE_ADDRESS, NODE_ADDRESS, routeApiService, sealedDir } from './machine.js';
import { kubeletProgram } from './requirements.js';

const API_SERVER_FLAGS = [
  '--bind-address=0.0.0.0',
  `--advertise-address=${NODE_ADDRESS}`,
  '--endpoint-reconciler-type=lease',
  '--kubelet-preferred-address-types=InternalIP',
  // It calls a webhook's pods directly, where there is no kube-proxy to serve the Service's address.
  '--enable-aggregator-routing',
];

/** A cluster as `startCluster` gives one, with a real kubelet as `node`. A file can start one. */
export async function nodeCluster(t) {
  const dir = sealedDir();
  const workspace = new Workspace('node-');
  t.teardown(() => workspace.close());
  const daemons = new Daemons(workspace, LESS_COLLECTING);
  const [cluster] = await Promise.all([
    startCluster(t, {
      node: false,
      audit: true,
      hosts: [NODE_ADDRESS, API_SERVICE_ADDRESS, 'kubernetes.default.svc'],
      apiServerFlags: API_SERVER_FLAGS,
    }),
    startContainerd(daemons, dir),
  ]);
  await routeApiService(new URL(cluster.server).port);
  await admitApiServer(cluster);
  const kubelet = kubeletOf(daemons, cluster, await kubeletProgram());
  await kubelet.start();

  return {
    ...cluster,
    node: { name: NODE_NAME, ...kubelet },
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
}
