import { SECOND } from '../../../src/base/duration.js';
import { formatTime } from '../../../src/base/time.js';
import { KEYS } from '../../../src/model/settings.js';
import type { Act } from '../act.js';
import { leftOf } from '../left-behind.js';
import type { Side } from '../side.js';
import { replicated } from '../workloads.js';

const SECONDS = { life: 4, sleep: 15, kept: 6 };
const PATIENCE_MS = 30 * SECOND;

export const previewEnvironment: Act = {
  id: 'preview',
  title: 'A preview environment is forgotten',
  premise:
    `Its Namespace holds a Deployment, a Secret and a volume claim, has ${KEYS.sleep}=${SECONDS.sleep}s, and is given a ttl. ` +
    'Somebody wakes it once. The service runs with --lifetime-kinds=namespaces. Kubernetes has no such expiry, and ignores the annotations.',
  namespaceAnnotations: { [KEYS.sleep]: `${SECONDS.sleep}s` },
  events: ['Asleep', 'Woken', 'TtlExpired'],
  // Kubernetes empties a namespace in several passes.
  patienceMs: 90 * SECOND,
  async play(side) {
    const { client } = side.sandbox;
    const inSeconds = (seconds: number): string => formatTime(client.clock.now() + seconds * SECOND);
    const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await side.create('Secret', { name: 'pr-42' });
    await side.create('PersistentVolumeClaim', { name: 'pr-42' }, { spec: claim });
    await side.create('Deployment', { name: 'pr-42' }, replicated('pr-42', 1));
    await side.until('a running pod', () => side.running().length === 1);
    side.say(`the Namespace gets a ttl that ends in ${SECONDS.life} s`);
    await annotate(side, `/api/v1/namespaces/${side.namespace}`, KEYS.ttl, inSeconds(SECONDS.life));

    if (
      side.namespace.endsWith('-plain') ||
      !(await side.watchFor(() => side.present('Pod').length === 0, PATIENCE_MS))
    )
      return;
    side.say(`somebody needs it, and keeps deployment/pr-42 for ${SECONDS.kept} s`);
    const deployment = `/apis/apps/v1/namespaces/${side.namespace}/deployments/pr-42`;
    await annotate(side, deployment, KEYS['keep-until'], inSeconds(SECONDS.kept));
  },
  isOver: (side) => side.present('Namespace').length === 0,
  outcome(side) {
    const kinds = ['Deployment', 'Pod', 'Secret', 'PersistentVolumeClaim', 'Namespace'] as const;
    const left = leftOf(side, kinds, 'it slept, woke, and removed itself');
    const ran = side.sightings.filter(({ kind, object }) => kind === 'Pod' && object.status?.phase === 'Running');
    const hasWoken = side.hasEvent('Woken') && new Set(ran.map(({ name }) => name)).size > 1;
    return left.kept && !hasWoken ? { kept: false, text: 'it went, and was never woken' } : left;
  },
};

function annotate({ sandbox }: Side, path: string, key: string, value: string): Promise<unknown> {
  const metadata = { annotations: { [key]: value } };
  return sandbox.client.call('PATCH', `${path}?fieldManager=demo`, { metadata }, {}, 'application/merge-patch+json');
}
