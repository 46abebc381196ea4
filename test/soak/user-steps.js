import { setTimeout as sleep } from 'node:timers/promises';
import { isAbsent } from '#dist/src/kube/api/api-error.js';
import { CHILD_KIND } from '#dist/src/model/kinds.js';
import { PARENTS, pod } from '../support/index.js';
import { ours } from '../support/policy-cases.js';
import { PIN } from '../support/trees.js';
import { lifetimeSteps } from './lifetime-steps.js';
import {
  all,
  clusterTime,
  deletionOf,
  DEPLOYER_FOR,
  EXCLUSIVE,
  FINALIZER,
  isDue,
  isHeld,
  isPod,
  last,
  MODE,
  settingOn,
  SHORT,
  WATCH_LAG_MS,
} from './record.js';
import { asleepSince } from './sleep.js';
import { BACKUP, build, optionsFor, soon } from './traits.js';

const PATIENCE_MS = 5000;
const SCALABLE = ['Deployment', 'ReplicaSet', 'StatefulSet', 'ReplicationController'];

/** What users do in one namespace. A step may be refused, or find its object gone: that is part of the run. */
export function userSteps(rig, namespace, record) {
  const { cluster, history } = rig;
  const now = () => clusterTime(record, Date.now());
  const made = [];
  const pick = (target) => made.at(target % made.length);
  const living = (chosen) =>
    [...record.lives.values()].filter((life) => !life.goneAt && chosen(life, life.states.at(-1)));
  const below = (uid) => living((_, { owners }) => owners.includes(uid)).flatMap((life) => [life, ...below(life.uid)]);
  const annotate = (kind, name, settings) => namespace.patch(kind, name, { metadata: { annotations: ours(settings) } });
  const lifetimes = lifetimeSteps(rig, namespace, record, { pick, below, now });
  /** By trait. The shells' node stays to the end, and has no session but theirs. */
  const nodes = {};

  /** Unlike `waitFor`, gives up quietly: under faults, a user's wait may be in vain. */
  async function patiently(holds, ms) {
    for (const until = performance.now() + ms; !holds() && performance.now() < until;) await sleep(20);
  }

  async function nodeFor(trait) {
    const name = { 'own-node': record.node.name, shell: `${record.name}-shells` }[trait];
    if (name) nodes[trait] ??= await cluster.addNode(name, { taints: [{ key: name, effect: 'NoSchedule' }] });
    if (name) nodes[trait].kubelet.now = now;
    return name;
  }

  /** The first object owns the others. It may await the second, and then owns none, so that there is no cycle. */
  function ownerFor(each) {
    const [first] = made;
    if (each === first) return 'Deployment/app1';
    return first.trait === 'owned' ? undefined : `${first.kind}/${first.name}`;
  }

  async function dropFinalizer({ kind, name }, finalizer) {
    const at = (await namespace.get(kind, name))?.metadata.finalizers?.indexOf(finalizer) ?? -1;
    const path = `/metadata/finalizers/${at}`;
    const patch = [
      { op: 'test', path, value: finalizer },
      { op: 'remove', path },
    ];
    if (at >= 0) await namespace.patch(kind, name, patch);
  }

  async function make(each) {
    const { kind, name, trait } = each;
    const options = optionsFor(each, { node: await nodeFor(trait), owner: ownerFor(each), now: now() });
    const object = await namespace.create(build(kind, name, options));
    each.uid = object.metadata.uid;
    // A jump does not reach the API server's own clock, so `made-by` would no longer match the time of the creation.
    if (trait.endsWith('creator') && !record.met.jump) await lifetimes.createFrom(object);
    // The run plays these controllers, since the CronJob is suspended and there is no OpenShift and no operator.
    const own = { ...options, annotations: undefined, finalizers: undefined, owner: object };
    if (kind === 'CronJob' || kind === 'DeploymentConfig')
      await namespace.create(PARENTS[CHILD_KIND[kind]](`${name}-1`, own));
    if (kind === 'Widget') {
      await namespace.create(PARENTS.Deployment(`${name}-1`, own));
      await namespace.create(pod(`${name}-2`, own));
    }
    if (kind === 'DeploymentConfig') {
      await namespace.patch(kind, name, { status: { observedGeneration: 1000 } }, { subresource: 'status' });
      await namespace.create(pod(`${name}-1-deploy`, { labels: { [DEPLOYER_FOR]: `${name}-1` } }));
    }
  }

  const steps = {
    ...lifetimes,

    pause: ({ ms }) => sleep(ms),

    /** Until the oracle may take it that the service has seen all that there is. */
    async awaitSeen() {
      await history.catchUp(record.name);
      await sleep(WATCH_LAG_MS + 100);
    },

    awaitAsleep: ({ ms }) => patiently(() => living((_, state) => asleepSince(state)).length > 0, ms),

    awaitAwake: ({ ms }) => patiently(() => living((_, state) => asleepSince(state)).length === 0, ms),

    awaitPods({ target, ms = PATIENCE_MS }) {
      const { kind, uid, replicas } = pick(target);
      const wanted = { Pod: 0, Secret: 0, DaemonSet: 1 }[kind] ?? replicas;
      const running = () => below(uid).filter(({ states }) => states.at(-1).phase === 'Running').length;
      return patiently(() => running() >= wanted || record.lives.get(uid)?.goneAt, ms);
    },

    awaitRunning: ({ target }) =>
      patiently(
        () => living(({ uid }, { phase }) => uid === pick(target).uid && phase === 'Running').length > 0,
        12 * PATIENCE_MS,
      ),

    awaitGone: ({ target, ms = PATIENCE_MS }) => patiently(() => record.lives.get(pick(target).uid)?.goneAt, ms),

    awaitDue: ({ target }) =>
      patiently(
        () => living(({ uid }, state) => uid === pick(target).uid && isDue(state)).length > 0,
        12 * PATIENCE_MS,
      ),

    awaitNewPod({ ms }) {
      const known = new Set(record.lives.keys());
      return patiently(() => all(record, (life) => isPod(life) && !known.has(life.uid)).length > 0, ms);
    },

    awaitPodDeleted: ({ ms }) => patiently(() => all(record, isPod).some(deletionOf), ms),

    awaitNoPods: ({ ms }) => patiently(() => living(({ kind }) => kind === 'Pod').length === 0, ms),

    create({ kind, replicas, trait, settings }) {
      made.push({ kind, replicas, trait, settings, name: `app${made.length}` });
      return make(made.at(-1));
    },

    async recreate({ target }) {
      await steps.delete({ target, policy: 'Background' }).catch((error) => {
        if (!isAbsent(error)) throw error;
      });
      await steps.awaitGone({ target });
      await make(pick(target));
    },

    async scale({ target, replicas }) {
      const { kind, name } = pick(target);
      if (SCALABLE.includes(kind)) await namespace.patch(kind, name, { spec: { replicas } });
    },

    async rollOut({ target }) {
      const { kind, name } = pick(target);
      const template = { metadata: { annotations: { restartedAt: new Date(now()).toISOString() } } };
      if (['Deployment', 'StatefulSet', 'DaemonSet'].includes(kind))
        await namespace.patch(kind, name, { spec: { template } });
    },

    delete({ target, policy }) {
      const { kind, name, uid } = pick(target);
      if (policy === 'Orphan') record.orphaned.add(uid);
      return namespace.remove(kind, name, policy && { propagationPolicy: policy });
    },

    /** The manual's way to delete a parent during an outage. */
    async freeAndDelete({ target }) {
      await dropFinalizer(pick(target), FINALIZER);
      record.freed.add(pick(target).uid);
      await steps.delete({ target, policy: 'Background' });
    },

    async deleteDependent({ target }) {
      const [dependent] = below(pick(target).uid);
      if (dependent) await namespace.remove(dependent.kind, dependent.name, { propagationPolicy: 'Background' });
    },

    setTtl: ({ target, keep }) => annotate(pick(target).kind, pick(target).name, { ttl: keep ? 'never' : soon(now()) }),

    async setTimeout({ on, keep }) {
      const setting = { 'pending-timeout': keep ? 'never' : SHORT.text };
      if (on === 'namespace') await annotate('Namespace', namespace.name, setting);
      else
        await Promise.all(
          living((_, { phase }) => phase === 'Pending').map(({ name }) => annotate('Pod', name, setting)),
        );
    },

    setMode: ({ mode }) => namespace.patch('Namespace', namespace.name, { metadata: { labels: { [MODE]: mode } } }),

    async race({ count }) {
      const racers = Array.from({ length: count }, (_, at) => pod(`racer${at}`, { labels: { [EXCLUSIVE]: 'key' } }));
      await Promise.allSettled(racers.map((racer) => namespace.create(racer)));
    },

    endRace: () =>
      Promise.all(living((_, { labels }) => EXCLUSIVE in labels).map(({ name }) => namespace.remove('Pod', name))),

    async removeNode() {
      if (!nodes['own-node'] || record.node.removedAt) return;
      record.node.removedAt = Date.now();
      await nodes['own-node'].remove();
    },

    removeShellsNode: () => nodes.shell?.remove(),

    async finishBackups() {
      for (const life of living((_, { finalizers }) => finalizers.includes(BACKUP))) await dropFinalizer(life, BACKUP);
    },

    /** Lets go of each pinned pod, but for those that a `teardown-timeout` has yet to give up on. */
    async unpin() {
      const timing = living((_, state) => state.terminating && isHeld(state) && settingOn(state, 'teardown-timeout'));
      const awaited = timing.flatMap(({ uid }) => below(uid));
      const pinned = living((life) => last(life).terminating && last(life).finalizers.includes(PIN));
      for (const life of pinned) if (!awaited.includes(life)) await dropFinalizer(life, PIN);
    },
  };
  return steps;
}
