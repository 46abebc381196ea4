import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { json } from 'node:stream/consumers';
import type { V1DeleteOptions } from '@kubernetes/client-node';
import { apiVersionOf, type Resource } from '../../model/kinds.js';
import { NAME } from '../../model/names.js';
import type { RawObject, Wire } from '../../model/raw.js';
import { hasCode, isAbsent } from './api-error.js';
import type { ClusterClock } from './cluster-clock.js';
import { type CallOptions, Connection } from './connection.js';
import { type KubeconfigChoice, loadCredentials } from './kubeconfig.js';
import { type Page, pagesOf } from './paging.js';
import type { PolicyRefusals } from './policy-refusals.js';

// A page that is small enough to be dropped before it ages costs no lasting memory, and holds up no review.
const PAGE_SIZE = { whole: 100, metadataOnly: 500 };

const WHOLE = { accept: 'application/json' };
const METADATA = { accept: metadataAs('PartialObjectMetadata') };
// A teardown repeats this list, which is mostly the same managedFields over and over.
const METADATA_LIST = { accept: metadataAs('PartialObjectMetadataList'), 'accept-encoding': 'gzip' };

const PATCH_TYPES = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  apply: 'application/apply-patch+yaml',
  strategic: 'application/strategic-merge-patch+json',
};

export interface Address {
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

export type NamedAddress = Address & { readonly name: string };

export interface Selection {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly metadataOnly?: boolean;
}

type Query = Record<string, string | number | boolean | undefined>;
type WriteOptions = CallOptions & { readonly dryRun?: boolean };

/** The Kubernetes verbs, on objects as plain JSON. Every read is live. */
export class KubeClient {
  readonly #connection: Connection;
  #guard: (() => void) | undefined;

  constructor(source: KubeconfigChoice | Connection) {
    this.#connection = source instanceof Connection ? source : new Connection(() => loadCredentials(source));
  }

  /**
   * The same connections, for one who decides and then writes. A write or a get leaves at once or throws NotSent, and
   * leaves only if `guard` does not throw at the last moment. Lists and watches still wait out a Retry-After.
   */
  guardedBy(guard: () => void): KubeClient {
    const client = new KubeClient(this.#connection);
    client.#guard = guard;
    return client;
  }

  get clock(): ClusterClock {
    return this.#connection.clock;
  }

  get refusals(): PolicyRefusals {
    return this.#connection.refusals;
  }

  get server(): string {
    return this.#connection.credentials.server;
  }

  /** Where kubectl would look without `-n`. */
  get contextNamespace(): string {
    return this.#connection.credentials.namespace ?? 'default';
  }

  /** The TLS options and credentials for the API server, for a request that must bypass this client. */
  requestOptions(): Promise<RequestOptions> {
    return this.#connection.requestOptions();
  }

  /** Undefined only when the API server says that this object does not exist. */
  async get<T = RawObject>(resource: Resource, at: NamedAddress, options?: CallOptions): Promise<T | undefined> {
    try {
      return await this.call<T>('GET', pathOf(resource, at), undefined, { ...options, ...answerFor(resource) });
    } catch (error) {
      if (isAbsent(error)) return undefined;
      throw error;
    }
  }

  /** The pages of one consistent list. */
  pages<T = RawObject>(resource: Resource, selection: Selection = {}, options?: CallOptions): AsyncGenerator<Page<T>> {
    const metadataOnly = resource.metadataOnly || selection.metadataOnly;
    const [size, headers] = metadataOnly ? [PAGE_SIZE.metadataOnly, METADATA_LIST] : [PAGE_SIZE.whole, WHOLE];
    return pagesOf(size, (query) => this.#read(resource, selection, { ...query }, headers, options));
  }

  async list<T = RawObject>(resource: Resource, selection?: Selection, options?: CallOptions): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages<T>(resource, selection, options)) items.push(...page.items);
    return items;
  }

  /** The version that a list would have now. */
  async latestVersion(
    resource: Resource,
    { namespace, fieldSelector }: Selection,
    options?: CallOptions,
  ): Promise<string> {
    const response = await this.#read(
      resource,
      { namespace, fieldSelector },
      { limit: 1 },
      { accept: METADATA_LIST.accept },
      options,
    );
    return ((await json(response)) as Page<unknown>).metadata.resourceVersion;
  }

  /** The stream of one watch request: an event a line. */
  watch(
    resource: Resource,
    selection: Selection,
    from: { resourceVersion: string; timeoutSeconds: number },
    options?: CallOptions,
  ): Promise<IncomingMessage> {
    const query = { watch: true, allowWatchBookmarks: true, ...from };
    const headers = selection.metadataOnly ? METADATA : answerFor(resource);
    return this.#read(resource, selection, query, headers, options);
  }

  create<T = RawObject>(
    resource: Resource,
    object: { metadata?: { namespace?: string; [field: string]: unknown } } & Record<string, unknown>,
    options?: WriteOptions,
  ): Promise<T> {
    const path = pathOf(resource, { namespace: object.metadata?.namespace }, writeQuery(options));
    return this.call<T>('POST', path, { apiVersion: apiVersionOf(resource), kind: resource.kind, ...object }, options);
  }

  /** Creates it unless it exists, and gives what is stored. */
  async ensure<T = RawObject>(resource: Resource, at: NamedAddress, rest: object = {}): Promise<T | undefined> {
    const stored = await this.get<T>(resource, at);
    return (
      stored ??
      this.create<T>(resource, { metadata: { ...at }, ...rest }).catch((error: unknown) => {
        if (!hasCode(error, 409)) throw error;
        return this.get<T>(resource, at);
      })
    );
  }

  patch<T = RawObject>(
    resource: Resource,
    at: NamedAddress,
    type: keyof typeof PATCH_TYPES,
    patch: object,
    options?: WriteOptions,
  ): Promise<T> {
    const path = pathOf(resource, at, writeQuery(options));
    return this.call<T>('PATCH', path, patch, { ...options, ...answerFor(resource) }, PATCH_TYPES[type]);
  }

  async delete(
    resource: Resource,
    at: NamedAddress,
    how: Wire<V1DeleteOptions> = {},
    options?: CallOptions,
  ): Promise<void> {
    await this.call('DELETE', pathOf(resource, at), how, { ...options, ...METADATA });
  }

  /** Any other request with a JSON answer, such as `/version`. */
  async call<T>(
    method: string,
    path: string,
    body?: object,
    { accept = WHOLE.accept, ...options }: CallOptions & { readonly accept?: string } = {},
    contentType = 'application/json',
  ): Promise<T> {
    const headers = { accept, 'content-type': contentType };
    const response = await this.#connection.open({
      ...options,
      guard: this.#guard,
      method,
      path,
      headers,
      body: JSON.stringify(body),
    });
    return (await json(response)) as T;
  }

  close(): void {
    this.#connection.close();
  }

  #read(
    resource: Resource,
    { namespace, labelSelector, fieldSelector }: Selection,
    query: Query,
    headers: OutgoingHttpHeaders,
    options?: CallOptions,
  ): Promise<IncomingMessage> {
    const path = pathOf(resource, { namespace }, { labelSelector, fieldSelector, ...query });
    return this.#connection.open({ ...options, method: 'GET', path, headers, isWatch: query.watch === true });
  }
}

/** One term of a field selector, with the value kept as text. */
export function fieldEquals(field: string, value: string): string {
  return `${field}=${value.replace(/[\\,=]/g, '\\$&')}`;
}

function metadataAs(kind: string): string {
  return `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;
}

function answerFor({ metadataOnly }: Resource): { accept: string } {
  return metadataOnly ? METADATA : WHOLE;
}

function writeQuery(options?: WriteOptions): Query {
  return { fieldManager: NAME, dryRun: options?.dryRun ? 'All' : undefined };
}

function pathOf(resource: Resource, { namespace, name, subresource }: Address, query: Query = {}): string {
  let path = `${resource.group ? '/apis' : '/api'}/${apiVersionOf(resource)}`;
  if (namespace) path += `/namespaces/${segment(namespace)}`;
  path += `/${resource.plural}`;
  if (name !== undefined) path += `/${segment(name)}`;
  if (subresource) path += `/${subresource}`;

  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) if (value !== undefined) search.set(key, String(value));
  return search.size > 0 ? `${path}?${search.toString()}` : path;
}

// The API server decodes a path before it splits it, so escaping alone would not keep a name in its place.
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new Error(`${JSON.stringify(name)} cannot be the name of an object`);
  return encodeURIComponent(name);
}
