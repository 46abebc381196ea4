import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../src/base/errors.js';
import { backoffMs } from '../../src/base/retry.js';
import { count, nameOf } from '../../src/base/text.js';
import { unstamp } from '../../src/features/teardown/finalizers.js';
import { hasCode, isRefusal, isStale } from '../../src/kube/api/api-error.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { editAnyVersion } from '../../src/kube/edit-metadata.js';
import { FairLimiter } from '../../src/kube/queue/fair-limiter.js';
import {
  isBuiltIn,
  isCustomParent,
  isNamedKind,
  kindsWith,
  namedKinds,
  OTHER_KINDS,
  type Kind,
  KINDS,
  pluralOf,
  roleOf,
} from '../../src/model/kinds.js';
import { changes, type MetadataEdit } from '../../src/model/metadata-edit.js';
import { LABELS, MARKS } from '../../src/model/names.js';
import { hasOurFinalizer, isParent, type KubeObject } from '../../src/model/objects.js';
import { trim } from '../../src/model/trim.js';
import { progress } from '../shared/output.js';
import { servedParentKinds } from '../shared/reading.js';
import { findStrayFinalizers } from '../shared/stray-finalizers.js';

const WRITES_IN_FLIGHT = 16;
const MAX_PASSES = 8;

export interface Stripped {
  readonly objects: number;
  /** What may still carry a stamp, and why. */
  readonly problems: string[];
}

/** Takes our finalizers and labels off everything, pass after pass, until one finds none that can be removed. */
export async function stripStamps(client: KubeClient): Promise<Stripped> {
  const report = progress();
  const writes = new FairLimiter(WRITES_IN_FLIGHT);
  const refusals = new Map<string, string>();
  const errors = new Map<string, string>();
  let objects = 0;

  async function strip(object: KubeObject): Promise<void> {
    try {
      await editAnyVersion({ client }, object, editFor(object));
      report(`Removed the stamps from ${count(++objects, 'object')}`);
    } catch (error) {
      if (!isStale(error)) (isRefusal(error) ? refusals : errors).set(object.uid, messageOf(error));
    }
  }

  for (let pass = 1; ; pass++) {
    const { stamped, unread, mayMend } = await findStamped(client, report);
    const open = stamped.filter(({ uid }) => !refusals.has(uid));
    if ((open.length === 0 && !mayMend) || pass === MAX_PASSES) {
      const kept = stamped.map((object) => {
        const cause = refusals.get(object.uid) ?? errors.get(object.uid) ?? 'something keeps putting them back';
        return `${nameOf(object)} in ${object.namespace} keeps our stamps: ${cause}`;
      });
      return { objects, problems: [...unread, ...kept] };
    }
    await Promise.all(open.map((object) => writes.run(object, () => strip(object))));
    await sleep(backoffMs(pass, 50, 5000));
  }
}

function editFor(object: KubeObject): MetadataEdit {
  const labels = { [LABELS.scratch]: undefined, [LABELS.awaitsOwner]: undefined };
  const unstamped = isParent(object) || hasOurFinalizer(object) ? unstamp(object) : {};
  // The write has its controller try its pods again at once.
  const annotations = { ...unstamped.annotations, [MARKS.asleep]: undefined, [MARKS.sleepsWith]: undefined };
  return { ...unstamped, labels, annotations };
}

async function findStamped(
  client: KubeClient,
  report: (line: string) => void,
): Promise<{ stamped: KubeObject[]; unread: string[]; mayMend: boolean }> {
  // No selector finds a finalizer, so parents are read in full.
  const lists: [Kind, string?][] = [
    ...(await servedParentKinds(client)).map((kind): [Kind] => [kind]),
    ...kindsWith('dropped').map((kind): [Kind] => [kind]),
    ...namedKinds()
      .filter((kind) => !isCustomParent(kind))
      .map((kind): [Kind, string?] => (isBuiltIn(kind) ? [kind, LABELS.awaitsOwner] : [kind])),
    ...(isNamedKind('Namespace') ? [['Namespace', LABELS.mode] as [Kind, string]] : []),
    ['Pod', LABELS.scratch],
    ...(['Pod', ...OTHER_KINDS] as const).map((kind): [Kind, string] => [kind, LABELS.awaitsOwner]),
  ];
  const stamped = new Map((await findStrayFinalizers(client)).map((object) => [object.uid, object]));
  const unread = new Set<string>();
  let mayMend = false;
  for (const [kind, labelSelector] of lists) {
    try {
      for await (const { items } of client.pages(KINDS[kind], { labelSelector, metadataOnly: true })) {
        report(`Looking through ${pluralOf(KINDS[kind])}`);
        for (const object of items.map((item) => trim(kind, item))) {
          if (changes(object, editFor(object))) stamped.set(object.uid, object);
        }
      }
    } catch (error) {
      // Its definition has been deleted since the service last looked.
      if (roleOf(kind) && hasCode(error, 404)) continue;
      unread.add(`${pluralOf(KINDS[kind])} could not be read: ${messageOf(error)}`);
      mayMend ||= !isRefusal(error);
    }
  }
  return { stamped: [...stamped.values()], unread: [...unread], mayMend };
}
