import { NO_ACCOUNT, ONCE } from '../support/batch.js';
import { IMAGE, PARENTS, pod, UNREACHABLE_IMAGE } from '../support/index.js';
import { secret } from '../support/named-kinds.js';
import { ours } from '../support/policy-cases.js';
import { PIN } from '../support/trees.js';
import { SCRATCH, SHORT } from './record.js';
import { SLOW_ADMISSION, WIDGETS } from './rig.js';

export const BACKUP = 'backup.example/snapshot';

export const soon = (now, ms = SHORT.ms) => new Date(Math.ceil((now + ms) / 1000) * 1000).toISOString();

const set = (settings) => ({ annotations: ours(settings) });
const on = (node) => ({ nodeSelector: { 'kubernetes.io/hostname': node }, tolerations: [{ key: node }] });

/** The builders' options for an object with this trait and `settings`. `node` is the run's own, and `owner` a KIND/NAME. */
export function optionsFor({ kind, replicas, trait, settings }, { node, owner, now }) {
  const marked = (field, entries) => ({ [kind === 'Pod' ? field.toLowerCase() : `pod${field}`]: entries });
  const ending = (command) => ({ command: [command], podSpec: ONCE, spec: kind === 'Job' ? { backoffLimit: 0 } : {} });
  const usual = kind === 'Job' ? 'job-ttl' : 'finished-ttl';
  const scratch = { labels: { [SCRATCH]: 'run' } };
  const traits = {
    plain: {},
    'slow-admission': marked('Labels', { [SLOW_ADMISSION]: 'true' }),
    stuck: { image: UNREACHABLE_IMAGE, ...marked('Annotations', ours({ 'pending-timeout': SHORT.text })) },
    'own-node': { podSpec: on(node) },
    'backed-up': kind === 'Pod' ? {} : { finalizers: [BACKUP] },
    pinned: { ...set({ 'teardown-timeout': SHORT.text }), podFinalizers: [PIN] },
    owned: owner ? set({ owner }) : {},
    ttl: set({ ttl: soon(now) }),
    'long-ttl': set({ ttl: '1h' }),
    'ttl-in-template': marked('Annotations', ours({ ttl: SHORT.text })),
    idle: set({ 'idle-ttl': SHORT.text }),
    kept: set({ ttl: soon(now), 'keep-until': 'forever' }),
    finishes: { ...ending('true'), ...set({ [usual]: SHORT.text }) },
    completes: ending('true'),
    fails: { ...ending('false'), ...set({ 'failed-ttl': SHORT.text }) },
    'fails-plainly': ending('false'),
    podless: { podSpec: NO_ACCOUNT, podAnnotations: ours({ 'pending-timeout': SHORT.text }) },
    scratch: { ...scratch, ...set({ 'scratch-ttl': SHORT.text }) },
    shell: {
      ...scratch,
      ...set({ 'detached-ttl': SHORT.text }),
      podSpec: { ...on(node), containers: [{ name: 'main', image: IMAGE, stdin: true }] },
    },
    creator: set({ 'creations-ttl': SHORT.text }),
    'brief-creator': { ...ending('true'), ...set({ 'creations-ttl': SHORT.text }) },
  };
  return { replicas, ...traits[trait], annotations: { ...traits[trait].annotations, ...ours(settings ?? {}) } };
}

export function build(kind, name, options) {
  const { annotations, finalizers, podFinalizers } = options;
  if (kind === 'Secret') return secret(name, { annotations });
  if (kind === WIDGETS.kind) {
    return { apiVersion: `${WIDGETS.group}/${WIDGETS.version}`, kind, metadata: { name, annotations, finalizers } };
  }
  const object = (PARENTS[kind] ?? pod)(name, options);
  if (podFinalizers) object.spec.template.metadata.finalizers = podFinalizers;
  return object;
}
