import { KEYS } from '../../../src/model/settings.js';
import type { Act } from '../act.js';
import type { Side } from '../side.js';
import { job } from '../workloads.js';

const EVENT = 'PendingDeadlineExceeded';

export const stuckPod: Act = {
  id: 'stuck',
  title: "A Job's image cannot be pulled",
  premise: 'The registry is unreachable, and the Job has backoffLimit 0. image-timeout is 3s here; the default is 10m.',
  namespaceAnnotations: { [KEYS['image-timeout']]: '3s' },
  events: [EVENT],
  async play(side) {
    side.say('job/backup is created');
    await side.create('Job', { name: 'backup' }, job(1, 'unreachable.invalid/backup'));
    await side.until('a failing pull', () => side.sightings.some(({ object }) => object.status?.containerStatuses));
  },
  isOver: (side) => hasFailed(side) && side.hasEvent(EVENT),
  outcome(side) {
    if (!hasFailed(side)) {
      const phase = side.present('Pod')[0]?.object.status?.phase ?? 'gone';
      return { kept: false, text: `the pod is ${phase}, and the Job still waits for it` };
    }
    const kept = side.hasEvent(EVENT);
    return { kept, text: `the Job has failed, and ${kept ? 'an' : 'no'} Event says why` };
  },
};

function hasFailed(side: Side): boolean {
  const conditions = side.present('Job')[0]?.object.status?.conditions ?? [];
  return conditions.some(({ type, status }) => type === 'Failed' && status === 'True');
}
