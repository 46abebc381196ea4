// Objects in memory behind the client's methods, so that a test can put our own reads, writes and watch events in any
// order. No controller, collector or admission runs here: what Kubernetes does is tested in test/cluster.
import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import jsonPatch from 'fast-json-patch';
import { ApiError } from '#dist/src/kube/api/api-error.js';
import { NAME } from '#dist/src/model/names.js';
import { ClusterClock } from '#dist/src/kube/api/cluster-clock.js';

export const refusal = (code, message = `answered ${code}`) => new ApiError(code, { message });

export function memoryCluster() {
  const objects = new Map();
  const history = [];
  const watches = new Set();
  const rules = new Set();
  const lagging = new Set();
  const keyOf = (kind, { namespace = '', name }) => `${kind}/${namespace}/${name}`;

  function deliver() {
    for (const watch of watches) {
      if (lagging.has(watch.kind)) continue;
      for (const { type, object } of history.slice(watch.seen))
        if (isSelected(object, watch)) watch.stream.write(`${JSON.stringify({ type, object })}\n`);
      watch.seen = history.length;
    }
  }

  function commit(type, { metadata, ...rest }) {
    const object = { ...rest, metadata: { ...metadata, resourceVersion: `${history.length + 1}` } };
    history.push({ type, object });
    if (type === 'DELETED') objects.delete(keyOf(object.kind, metadata));
    else objects.set(keyOf(object.kind, metadata), object);
    deliver();
    return object;
  }

  function stored(kind, at, { uid, resourceVersion } = {}) {
    const object = cluster.get(kind, at);
    if (!object) throw new ApiError(404, { message: 'not found', details: { name: at.name } });
    const { metadata } = object;
    if ((uid ?? metadata.uid) !== metadata.uid) throw refusal(409);
    if ((resourceVersion ?? metadata.resourceVersion) !== metadata.resourceVersion) throw refusal(409);
    return object;
  }

  async function send(request, answer) {
    const rule = [...rules].find(({ match }) => Object.entries(match).every(([key, value]) => request[key] === value));
    if (rule?.once) rules.delete(rule);
    await rule?.before?.(request);
    const result = answer();
    cluster.requests.push(request);
    await rule?.after?.(request);
    return result;
  }

  const select = (kind, selection) => [...objects.values()].filter((each) => isSelected(each, { kind, ...selection }));
  const client = {
    clock: new ClusterClock(),
    guardedBy: () => client,
    get: ({ kind }, { namespace, name }) =>
      send({ verb: 'get', kind, namespace, name }, () => cluster.get(kind, { namespace, name })),
    list: ({ kind }, selection = {}) => send({ verb: 'list', kind, ...selection }, () => select(kind, selection)),
    async *pages({ kind }, selection = {}) {
      const page = () => ({ items: select(kind, selection), metadata: { resourceVersion: `${history.length}` } });
      yield await send({ verb: 'list', kind, ...selection }, page);
    },
    latestVersion: async () => `${history.length}`,
    watch: ({ kind }, selection, { resourceVersion }, { signal }) =>
      send({ verb: 'watch', kind }, () => {
        const watch = { kind, ...selection, seen: Number(resourceVersion), stream: new PassThrough({ signal }) };
        watches.add(watch);
        watch.stream.on('close', () => watches.delete(watch));
        deliver();
        return watch.stream;
      }),
    create: ({ kind }, object) =>
      send({ verb: 'create', kind, name: object.metadata.name }, () => cluster.put({ ...object, kind })),
    patch: ({ kind }, { namespace, name, subresource }, type, patch) =>
      send({ verb: 'patch', kind, name, subresource, patch }, () => {
        if (type === 'apply') return cluster.get(kind, { namespace, name }) ?? cluster.put(patch);
        if (type !== 'json')
          return commit('MODIFIED', edited(stored(kind, { namespace, name }, patch.metadata), patch, NAME));
        const patched = jsonPatch.applyPatch(stored(kind, { namespace, name }), patch, true, false).newDocument;
        stored(kind, { namespace, name }, patched.metadata);
        return commit('MODIFIED', patched);
      }),
    delete: ({ kind }, { namespace, name }, { preconditions }) =>
      send(
        { verb: 'delete', kind, name },
        () => void commit('DELETED', stored(kind, { namespace, name }, preconditions)),
      ),
    call: (_, path) => send({ verb: 'discover', path }, () => ({ items: path === '/api' ? [CORE] : cluster.groups })),
  };

  const cluster = {
    client,
    /** Those that were carried out, oldest first: `{ verb, kind, name, ... }`. */
    requests: [],
    /** What discovery tells of, beside the core group: see `servedGroup`. */
    groups: [],

    get: (kind, at) => objects.get(keyOf(kind, at)),
    all: (kind) => select(kind, {}),
    put: (object) => commit('ADDED', { ...object, metadata: { uid: randomUUID(), ...object.metadata } }),
    edit: ({ kind, metadata }, patch, manager = 'test') =>
      commit('MODIFIED', edited(stored(kind, metadata), patch, manager)),
    remove: ({ kind, metadata }) => commit('DELETED', stored(kind, metadata)),

    /**
     * Awaits `before` ahead of each request that has these fields, and `after` once its answer is settled. Either may
     * throw a `refusal`. Gives the function that ends it, as `once` does after one request.
     */
    on(match, steps) {
      const rule = { match, ...steps };
      rules.add(rule);
      return () => void rules.delete(rule);
    },

    /** Keeps a kind's events back, until the function that it gives is called. */
    lag(kind) {
      lagging.add(kind);
      return () => lagging.delete(kind) && deliver();
    },

    breakWatches(kind) {
      for (const watch of watches) if (watch.kind === kind) watch.stream.destroy(new Error('cut'));
    },
  };
  return cluster;
}

export function servedGroup(name, kinds, freshness = 'Current') {
  const verbs = ['get', 'list', 'watch', 'patch', 'delete'];
  const resources = kinds.map((kind) => ({
    resource: `${kind.toLowerCase()}s`,
    responseKind: { kind },
    scope: kind === 'Namespace' ? 'Cluster' : 'Namespaced',
    verbs,
  }));
  return { metadata: { name }, versions: [{ version: 'v1', freshness, resources }] };
}

const CORE = servedGroup('', ['Namespace', 'PersistentVolumeClaim', 'Secret']);

/** Of selectors, only what the service sends: that a label exists, and that one field has a value. */
function isSelected(object, { kind, namespace, labelSelector, fieldSelector }) {
  const [path, value] = fieldSelector?.split('=') ?? [];
  if (object.kind !== kind || (namespace && object.metadata.namespace !== namespace)) return false;
  if (labelSelector && object.metadata.labels?.[labelSelector] === undefined) return false;
  return !path || path.split('.').reduce((part, field) => part?.[field], object) === value;
}

/** Where an object has managedFields, an annotation that a write changes becomes that manager's. */
function edited(object, patch, manager) {
  const result = merged(object, patch);
  const { managedFields, annotations = {} } = result.metadata;
  const changed = Object.keys(patch.metadata?.annotations ?? {}).filter(
    (key) => annotations[key] !== object.metadata.annotations?.[key],
  );
  if (!managedFields?.length) return result;
  const others = managedFields.filter(({ key }) => !changed.includes(key));
  const entryFor = (key) => ({ manager, key, fieldsV1: { 'f:metadata': { 'f:annotations': { [`f:${key}`]: {} } } } });
  return merged(result, { metadata: { managedFields: [...others, ...changed.map(entryFor)] } });
}

function merged(target, patch) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = merged(result[key], value);
  }
  return result;
}
