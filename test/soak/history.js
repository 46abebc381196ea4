import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { listWatch } from '#dist/src/kube/cache/list-watch.js';
import { WORKLOAD_KINDS } from '#dist/src/model/kinds.js';
import { waitFor } from '../support/index.js';
import { ASLEEP, last, PROFILE } from './record.js';

const NAMESPACED = [...WORKLOAD_KINDS, 'Widget', 'Secret'];

/**
 * Every state of every namespace, pod, parent and Secret, from watches that pass no proxy. A life is `{ kind, name, uid,
 * states, goneAt }`. With one etcd, the `version` of a state and `goneAt` put all changes in their true order.
 */
export async function recordHistory(t, cluster, resources, profiles) {
  const byNamespace = new Map();
  let [abort, failure, backup] = [];
  let lost = new Map();
  let latest = 0;
  t.teardown(() => abort.abort());

  const livesIn = (namespace) => byNamespace.get(namespace) ?? byNamespace.set(namespace, new Map()).get(namespace);
  const allOf = (kind) =>
    [...byNamespace.values()].flatMap((lives) =>
      [...lives.values()].filter((life) => life.kind === kind && !life.goneAt),
    );
  /** Null for a label that names none. */
  const profileOf = ({ labels }) => (PROFILE in labels ? (profiles[labels[PROFILE]] ?? null) : undefined);
  /** For a change that has no version of its own. */
  const stateBetween = (life) => ({ ...last(life), version: latest + 0.5, seenAt: Date.now() });

  function note(kind, object) {
    const { namespace, name, uid } = object.metadata;
    const lives = livesIn(namespace ?? name);
    if (!lives.has(uid)) lives.set(uid, { kind, name, uid, states: [] });
    const [life, state] = [lives.get(uid), stateOf(kind, object)];
    // A Deployment copies its mark to its ReplicaSets, where it stays for a while once they are orphaned.
    const asleep = state.annotations[ASLEEP];
    if (![...life.states, state].some((each) => each.controller && each.annotations[ASLEEP] === asleep))
      state.asleep = asleep;
    if (kind === 'Namespace') state.profile = profileOf(state);
    if (!(last(life)?.version >= state.version)) life.states.push(state);
    latest = Math.max(latest, state.version);
    return life;
  }

  function follow(kind) {
    let lists = 0;
    const missing = new Map(allOf(kind).map((life) => [life, stateBetween(life)]));
    return new Promise((watching) => {
      const sink = {
        watching,
        listed() {
          if (++lists > 1) failure = new Error(`the history has a gap: every ${kind} was listed anew`);
          for (const [life, state] of missing) {
            life.states.push({ ...state, seenAt: Date.now() });
            life.goneAt = state.version;
          }
        },
        put: (object) => missing.delete(note(kind, object)),
        remove: (object) => (note(kind, object).goneAt = Number(object.metadata.resourceVersion)),
      };
      void listWatch(cluster.client, resources[kind], {}, sink, abort.signal);
    });
  }

  function followAll() {
    abort = new AbortController();
    setMaxListeners(0, abort.signal);
    return Promise.all(['Namespace', ...NAMESPACED].map(follow));
  }
  await followAll();

  return {
    /** By UID, with the namespace's own life among them. */
    livesIn,

    /** The same, as they were just before the last restore. */
    lostIn: (namespace) => lost.get(namespace),

    /** No watch outlasts a restart of the control plane. What went meanwhile is noted as gone at its start. */
    async acrossBackup(restart) {
      abort.abort();
      backup = structuredClone({ byNamespace, latest });
      await restart();
      await followAll();
    },

    async acrossRestore(restart) {
      abort.abort();
      lost = structuredClone(byNamespace);
      for (const [namespace, lives] of byNamespace) {
        lives.clear();
        for (const [uid, life] of backup.byNamespace.get(namespace) ?? []) lives.set(uid, life);
      }
      latest = backup.latest;
      await restart();
      await followAll();
    },

    /** The service is given other profiles: a new state of each Namespace that has one. */
    changeProfiles(changed) {
      profiles = changed;
      for (const life of allOf('Namespace')) {
        const profile = profileOf(last(life));
        if (!isDeepStrictEqual(profile, last(life).profile))
          life.states.push({ ...stateBetween(life), profile, madeAt: Date.now() });
      }
    },

    /** Resolves once the history holds all that has happened in the namespace until now. */
    async catchUp(namespace) {
      const lives = livesIn(namespace);
      const own = (await cluster.get('Namespace', namespace))?.metadata;
      const has = ({ uid, resourceVersion }) => lives.get(uid)?.states.at(-1).version >= Number(resourceVersion);
      await waitFor(`the history of ${namespace}`, () => (own ? has(own) : [...lives.values()][0].goneAt));
      for (const kind of NAMESPACED) {
        const known = [...lives.values()].filter((life) => life.kind === kind);
        const listed = (await cluster.client.list(resources[kind], { namespace, metadataOnly: true })).map(
          (each) => each.metadata,
        );
        const gone = known.filter((life) => !listed.some(({ uid }) => uid === life.uid));
        await waitFor(`the history of every ${kind} in ${namespace}`, () => {
          if (failure) throw failure;
          return listed.every(has) && gone.every((life) => life.goneAt);
        });
      }
    },
  };
}

function stateOf(kind, { metadata, spec, status }) {
  const condition = (...types) =>
    status?.conditions?.find((each) => types.includes(each.type) && each.status === 'True');
  const jobEnd = kind === 'Job' ? condition('Complete', 'Failed') : undefined;
  const timeOf = (text) => (text ? Date.parse(text) : undefined);
  return {
    kind,
    version: Number(metadata.resourceVersion),
    /** No earlier than the change itself. */
    seenAt: Date.now(),
    createdAt: timeOf(metadata.creationTimestamp),
    rolledOutAt: timeOf(spec?.template?.metadata?.annotations?.restartedAt),
    endedAt: timeOf(jobEnd?.lastTransitionTime ?? status?.containerStatuses?.[0].state.terminated?.finishedAt),
    deletedAt: timeOf(metadata.deletionTimestamp),
    terminating: metadata.deletionTimestamp !== undefined,
    labels: metadata.labels ?? {},
    annotations: metadata.annotations ?? {},
    finalizers: metadata.finalizers ?? [],
    owners: (metadata.ownerReferences ?? []).map(({ uid }) => uid),
    controller: metadata.ownerReferences?.find(({ controller }) => controller)?.uid,
    replicas: spec?.replicas,
    node: spec?.nodeName,
    stdin: spec?.containers?.[0].stdin,
    restartsAlways: spec?.restartPolicy === 'Always',
    cutShort: spec?.activeDeadlineSeconds !== undefined,
    /** A finished Job has the phase that a pod would. */
    phase: jobEnd ? { Complete: 'Succeeded', Failed: 'Failed' }[jobEnd.type] : status?.phase,
    isFailing: condition('FailureTarget') !== undefined,
    revision: status?.updateRevision ?? metadata.labels?.['controller-revision-hash'],
    template: kind === 'Job' && {
      annotations: spec.template.metadata.annotations ?? {},
      isRefused: spec.template.spec.serviceAccountName !== undefined,
    },
  };
}
