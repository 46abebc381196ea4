import { count } from '../../../src/base/text.js';
import { LABELS } from '../../../src/model/names.js';
import { KEYS } from '../../../src/model/settings.js';
import type { Act } from '../act.js';
import { podSpec } from '../workloads.js';

const SHELLS = 26;

export const caughtTypo: Act = {
  id: 'brake',
  title: 'A typo would delete every shell in a namespace',
  premise:
    `Somebody means scratch-ttl=1d and types 1s, over ${SHELLS} live scratch pods. ` +
    'Both namespaces have opted in here, with notices of 2s. The first has turned the brake off.',
  namespaceAnnotations: { [KEYS['expiry-notice']]: '2s' },
  events: ['Braked'],
  async play(side) {
    if (side.namespace.endsWith('-plain')) {
      await side.kubectl(`annotate namespace ${side.namespace} ${KEYS.brake}=off`);
      await side.kubectl(`label namespace ${side.namespace} ${LABELS.mode}=enforce`);
    }
    for (let index = 1; index <= SHELLS; index++) {
      await side.create('Pod', { name: `shell-${index}`, labels: { [LABELS.scratch]: 'run' } }, { spec: podSpec({}) });
    }
    await side.until('running pods', () => side.running().length === SHELLS);
    await side.kubectl(`annotate namespace ${side.namespace} ${KEYS['scratch-ttl']}=1s`);
  },
  endsUnaided: true,
  isOver: (side) => side.present('Pod').length === 0 || side.hasEvent('Braked'),
  outcome(side) {
    const lost = SHELLS - side.running().filter(({ object }) => !object.metadata?.deletionTimestamp).length;
    const kept = lost === 0 && side.hasEvent('Braked');
    return { kept, text: kept ? `the brake held all ${SHELLS} deletes` : `${count(lost, 'shell')} deleted` };
  },
};
