// Objects written straight into etcd, with the UIDs, times and managedFields that no request can set.
import { randomUUID } from 'node:crypto';
import { formatTime } from '#dist/src/base/time.js';
import { KINDS } from '#dist/src/model/kinds.js';

const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?=(\.\d+)?Z)/g;
const base64 = (text) => Buffer.from(text).toString('base64');

/** `store` is the URL of a sandbox's etcd. The API server reads JSON there as well as its own encoding. */
export async function putStored(store, { metadata, ...object }) {
  const key = ['/registry', KINDS[object.kind].plural, metadata.namespace, metadata.name].filter(Boolean).join('/');
  const value = JSON.stringify({ ...object, metadata: { ...metadata, resourceVersion: undefined } });
  const body = JSON.stringify({ key: base64(key), value: base64(value) });
  const response = await fetch(`${store}/v3/kv/put`, { method: 'POST', body });
  if (!response.ok) throw new Error(`etcd refused ${key}: ${await response.text()}`);
}

/** A copy in which every time is so much later. */
export function shifted(value, milliseconds) {
  const shift = (time) => formatTime(Date.parse(`${time}Z`) + milliseconds).slice(0, -1);
  return JSON.parse(JSON.stringify(value).replace(TIME, shift));
}

/** Creates an object as if that had been done `ageMs` ago. `ns` is from `cluster.namespace`, or the cluster itself. */
export async function createAged(cluster, ns, object, ageMs) {
  const admitted = shifted(await ns.create(object, { dryRun: 'All' }), -ageMs);
  admitted.metadata.uid = randomUUID();
  await putStored(cluster.store, admitted);
  return admitted;
}
