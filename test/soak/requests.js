import { EXCLUSIVE, PROFILE, versionAt } from './record.js';

/** The namespace's API, with each write noted in `record.requests`. */
export function notingRequests(namespace, record) {
  async function noted(request, send) {
    request.from = Date.now();
    const known = versionAt(record, request.from);
    try {
      const answer = await send();
      // A write that changes nothing is answered with an old version.
      const version = Number(answer.metadata?.resourceVersion);
      if (version > known) request.version = version;
      return answer;
    } catch (error) {
      request.refusal = error.message;
      throw error;
    } finally {
      record.requests.push({ ...request, to: Date.now() });
    }
  }

  /** During an outage, whether a delete is to be refused rests on this. */
  async function find(kind, name) {
    const metadata = (await namespace.get(kind, name))?.metadata;
    const { finalizers = [], deletionTimestamp, ownerReferences } = metadata ?? {};
    return { finalizers, terminating: deletionTimestamp !== undefined, isOwned: ownerReferences !== undefined };
  }

  return {
    ...namespace,

    create(object) {
      const { name, labels = {} } = object.metadata;
      return noted({ verb: 'create', kind: object.kind, name, isExclusive: EXCLUSIVE in labels }, () =>
        namespace.create(object),
      );
    },

    patch(kind, name, patch, options) {
      const profile = patch.metadata?.labels?.[PROFILE];
      return noted({ verb: 'update', kind, name, profile }, () => namespace.patch(kind, name, patch, options));
    },

    async remove(kind, name, options) {
      const { outage } = record.met;
      const found = outage && !outage.to ? await find(kind, name) : undefined;
      return noted({ verb: 'delete', kind, name, found }, () => namespace.remove(kind, name, options));
    },
  };
}
