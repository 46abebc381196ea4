import type { Act } from '../act.js';
import { podSpec } from '../workloads.js';

export const QUARANTINE = '3s';

export const ghostPod: Act = {
  id: 'ghost',
  title: 'A node disappears under its pod',
  premise:
    "Kubernetes' own pod collector removes such a pod too, after a fixed 40 to 60 s that the demo does not wait for. " +
    `kube-tether's wait is a flag: ${QUARANTINE} here, 40s by default.`,
  events: ['NodeGone'],
  async play(side) {
    const taints = [{ key: 'demo', effect: 'NoSchedule' }];
    const node = await side.sandbox.addNode(side.namespace, { taints });
    await side.create('Pod', { name: 'db' }, { spec: podSpec({ nodeName: node.name }) });
    await side.until('a running pod', () => side.running().length === 1);
    side.say('the node of pod/db dies and is deleted');
    await node.remove();
  },
  isOver: (side) => side.present('Pod').length === 0 && side.hasEvent('NodeGone'),
  outcome(side) {
    const phase = side.present('Pod')[0]?.object.status?.phase;
    if (phase) return { kept: false, text: `pod/db still shows as ${phase}, until the pod collector comes` };
    const kept = side.hasEvent('NodeGone');
    return { kept, text: kept ? 'pod/db is removed, and an Event says why' : 'pod/db is removed, not by kube-tether' };
  },
};
