import t from 'tap';
import { ours } from '../../support/policy-cases.js';
import { lead } from './leader.js';
import { memoryCluster } from './memory-cluster.js';
import { inVirtualTime } from './virtual-time.js';

/** A test in virtual time, with a leader and a namespace whose notice is a minute. */
export function scenario(name, play, { mode = 'enforce', settings, ...options } = {}) {
  return t.test(name, (t) =>
    inVirtualTime(async (wait, term) => {
      const cluster = memoryCluster();
      const stamp = () => new Date(Math.floor(Date.now() / 1000) * 1000).toISOString();
      const put = (kind, name, metadata, rest) =>
        cluster.put({
          kind,
          metadata: {
            name,
            creationTimestamp: stamp(),
            managedFields: [{ manager: 'test', time: stamp() }],
            ...metadata,
          },
          ...rest,
        });
      const annotations = ours({ 'expiry-notice': '60s', ...settings });
      const namespace = put('Namespace', 'team', { labels: ours({ mode }), annotations });
      let leader = await lead(term, cluster, options);
      let made = 0;
      const rest = { spec: { containers: [] }, status: { phase: 'Running' } };
      await play(t, {
        cluster,
        namespace,
        put,
        bulletin: () => leader.bulletin(),
        wait,
        pods: (amount, own = {}) =>
          Array.from({ length: amount }, () =>
            put('Pod', `pod-${made++}`, { namespace: 'team', annotations: ours(own) }, rest),
          ),
        edit(object, settings, labels = {}) {
          const [, ...others] = cluster.get(object.kind, object.metadata).metadata.managedFields;
          const managedFields = [{ manager: 'test', time: stamp() }, ...others];
          cluster.edit(object, { metadata: { annotations: ours(settings), labels: ours(labels), managedFields } });
        },
        async restart(more, meanwhile) {
          const lastLeader = leader.stop();
          await meanwhile?.();
          leader = await lead(term, cluster, { ...options, lastLeader, ...more });
        },
        left: () => cluster.all('Pod').length,
        told: (reason) => cluster.all('Event').filter((each) => each.reason === reason),
      });
    }),
  );
}
