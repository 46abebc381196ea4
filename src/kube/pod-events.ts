import type { CoreV1Event } from '@kubernetes/client-node';
import { timeOf } from '../base/time.js';
import { KINDS } from '../model/kinds.js';
import { NAME } from '../model/names.js';
import type { PodEvent, KubeObject } from '../model/objects.js';
import type { Wire } from '../model/raw.js';
import { fieldEquals, type KubeClient, type Selection } from './api/client.js';
import type { CallOptions } from './api/connection.js';

/** What others have recorded of an object, oldest first. */
export async function eventsOn(client: KubeClient, object: KubeObject, options?: CallOptions): Promise<PodEvent[]> {
  const selection = { namespace: object.namespace, fieldSelector: fieldEquals('involvedObject.uid', object.uid) };
  return (await read(client, selection, options)).get(object.uid) ?? [];
}

/** The same for all of a namespace, by UID. */
export function eventsIn(
  client: KubeClient,
  namespace: string,
  fieldSelector?: string,
): Promise<Map<string, PodEvent[]>> {
  return read(client, { namespace, fieldSelector });
}

async function read(client: KubeClient, selection: Selection, options?: CallOptions): Promise<Map<string, PodEvent[]>> {
  const byUid = new Map<string, (PodEvent & { lastAt: number })[]>();
  for await (const { items } of client.pages<Wire<CoreV1Event>>(KINDS.Event, selection, options)) {
    for (const { reason, message, involvedObject, metadata, lastTimestamp, reportingComponent } of items) {
      if (reportingComponent === NAME && reason !== 'ReleaseRefused') continue;
      const { uid = '', fieldPath = '' } = involvedObject;
      const events = byUid.get(uid) ?? [];
      byUid.set(uid, events);
      events.push({
        reason,
        message,
        container: /\{(.+)\}$/.exec(fieldPath)?.[1],
        firstAt: timeOf(metadata.creationTimestamp),
        lastAt: timeOf(lastTimestamp ?? metadata.creationTimestamp) ?? 0,
      });
    }
  }
  for (const events of byUid.values()) events.sort((a, b) => a.lastAt - b.lastAt);
  return byUid;
}
