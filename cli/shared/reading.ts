import { messageOf, UserError } from '../../src/base/errors.js';
import { type Approvals, APPROVALS_MAP, approvalsIn } from '../../src/features/brake/approvals.js';
import { type Pause, PAUSE_MAP, pausesIn } from '../../src/features/brake/pause.js';
import { FAILED_CREATE } from '../../src/features/jobs/create-failure.js';
import { isPodless } from '../../src/features/jobs/podless.js';
import type { Snapshot } from '../../src/inspect/snapshot.js';
import { hasCode } from '../../src/kube/api/api-error.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { eventsIn } from '../../src/kube/pod-events.js';
import {
  apiVersionOf,
  type Kind,
  KINDS,
  kindsWith,
  PARENT_KINDS,
  type ParentKind,
  pluralOf,
} from '../../src/model/kinds.js';
import { NAME } from '../../src/model/names.js';
import { canNeed, resourceWithNeeds } from '../../src/model/needs.js';
import { ObjectIndex } from '../../src/model/object-index.js';
import {
  hasOurFinalizer,
  isPod,
  isTerminating,
  type KubeObject,
  type Pod,
  type PodEvent,
} from '../../src/model/objects.js';
import { withProfile } from '../../src/model/profiles.js';
import type { RawConfigMap, RawObject } from '../../src/model/raw.js';
import { trim } from '../../src/model/trim.js';
import { connect } from './connect.js';
import { findService, type Installed } from './installed.js';
import type { ClusterOptions } from './options.js';
import { note, progress } from './output.js';

export interface Gap {
  readonly what: string;
  readonly where?: string;
  readonly why: string;
}

/** The kinds of which more than the metadata always matters. Any template does, once what it refers to can expire. */
const READ_WHOLE: readonly Kind[] = ['Pod', 'Node', 'Namespace', 'Job', 'StatefulSet'];

/** Reads as much as the user may, page by page, and keeps count of what could not be read. */
export class Reading {
  readonly index = new ObjectIndex();
  readonly gaps: Gap[] = [];
  /** What could not be read of that which takes further rights. The reading counts as complete without it. */
  readonly extraGaps: Gap[] = [];
  readonly client: KubeClient;
  readonly installed: Installed;
  /** Is shown each object as it was read. */
  observe?: (object: KubeObject, raw: RawObject) => void;
  readonly #events = new Map<string, PodEvent[]>();
  readonly #whole = new Set<string>();
  readonly #report = progress();
  #approvals: Approvals | undefined;

  constructor(client: KubeClient, installed: Installed) {
    this.client = client;
    this.installed = installed;
  }

  static async begin(options: ClusterOptions & { readonly serviceNamespace?: string }): Promise<Reading> {
    const client = await connect(options);
    return new Reading(client, await findService(client, options.serviceNamespace));
  }

  get isComplete(): boolean {
    return this.gaps.length === 0;
  }

  /** Every object of a kind in a namespace, or in the cluster. Resolves to whether that worked. */
  list(kind: Kind, namespace = '', gaps = this.gaps): Promise<boolean> {
    const plural = pluralOf(KINDS[kind]);
    const metadataOnly = !READ_WHOLE.includes(kind) && !canNeed(kind);
    const everywhere = kind === 'Node' || kind === 'Namespace' ? undefined : 'across all namespaces';
    return this.attempt(
      { what: plural, where: namespace ? `in ${namespace}` : everywhere },
      async () => {
        for await (const { items } of this.client.pages(resourceWithNeeds(kind), { namespace, metadataOnly })) {
          for (const item of items) this.#keep(kind, item);
          this.#report(`Reading ${plural}; ${this.index.size} objects so far`);
        }
        this.#whole.add(`${kind} ${namespace}`);
      },
      gaps,
    );
  }

  /** Or all of them. Throws if the API server says that there is no such namespace. */
  async namespace(name: string | undefined): Promise<boolean> {
    if (!name) return this.list('Namespace');
    const read = await this.attempt({ what: `namespace ${name}` }, async () => {
      const namespace = await this.client.get(KINDS.Namespace, { name });
      if (namespace) this.#keep('Namespace', namespace);
    });
    if (read && !this.index.find('Namespace', '', name)) throw new UserError(`there is no namespace ${name}`);
    return read;
  }

  /** After the pods. Few may list nodes, which is a gap only if one of the pods that matter is on a node. */
  async nodes(matters: (pod: Pod) => boolean = () => true): Promise<void> {
    const isNeeded = [...this.index.all()].some((each) => isPod(each) && each.nodeName && matters(each));
    await this.list('Node', '', isNeeded ? this.gaps : []);
  }

  /** Of the objects read so far that `need` them. */
  async events(need: (object: KubeObject) => boolean, fieldSelector?: string, gaps = this.gaps): Promise<void> {
    const objects = [...this.index.all()].filter(need);
    for (const namespace of new Set(objects.map((each) => each.namespace))) {
      const read = async (): Promise<void> => {
        const events = await eventsIn(this.client, namespace, fieldSelector);
        for (const each of objects)
          if (each.namespace === namespace) this.#events.set(each.uid, events.get(each.uid) ?? []);
      };
      await this.attempt({ what: 'events', where: `in ${namespace}` }, read, gaps);
    }
  }

  /** For the parents that wait for us. */
  refusals(): Promise<void> {
    const isWaiting = (each: KubeObject): boolean => hasOurFinalizer(each) && isTerminating(each);
    return this.events(isWaiting, `reason=ReleaseRefused,reportingComponent=${NAME}`);
  }

  /** For the Jobs that have no pod: only their Events say why. */
  createFailures(): Promise<void> {
    const fieldSelector = `reason=${FAILED_CREATE},involvedObject.kind=Job`;
    return this.events((each) => isPodless(each, this.index), fieldSelector, this.extraGaps);
  }

  /** Reads the brake's approvals too. What cannot be read is taken as absent, and is a gap. */
  async pauses(): Promise<Pause[]> {
    const { namespace } = this.installed;
    const maps: (RawConfigMap | undefined)[] = [];
    const reads = Object.entries({ 'the pause': PAUSE_MAP, "the brake's approvals": APPROVALS_MAP }).map(
      ([what, name], at) =>
        this.attempt({ what, where: `in ${namespace}` }, async () => {
          maps[at] = await this.client.get<RawConfigMap>(KINDS.ConfigMap, { namespace, name });
        }),
    );
    await Promise.all(reads);
    this.#approvals = approvalsIn(maps[1]?.data);
    return pausesIn(maps[0]?.data);
  }

  needsFlags(): void {
    const { leader } = this.installed;
    if ('unread' in leader)
      this.gaps.push({ what: "the service's flags, which may replace a default", why: leader.unread });
  }

  snapshot(installed = this.installed): Snapshot {
    const { namespace, flags, profiles, service, bulletin } = installed;
    return {
      index: this.index,
      installation: { namespace, flags, profiles },
      service,
      bulletin,
      approvals: this.#approvals,
      now: this.client.clock.now(),
      hasAll: (kind, where) => this.#whole.has(`${kind} `) || this.#whole.has(`${kind} ${where}`),
      eventsOf: ({ uid }) => this.#events.get(uid),
    };
  }

  /** A line for each place and reason. */
  noteGaps(gaps: readonly Gap[] = this.gaps, effect = ''): void {
    const endingOf = ({ where, why }: Gap): string => `${where ? ` ${where}` : ''}: ${why}`;
    for (const ending of new Set(gaps.map(endingOf))) {
      const things = gaps.filter((gap) => endingOf(gap) === ending).map(({ what }) => what);
      note(`Could not read ${things.sort().join(', ')}${ending}${effect}`);
    }
  }

  #keep(kind: Kind, raw: RawObject): void {
    const object = withProfile(trim(kind, raw), this.installed.profiles);
    this.index.put(object);
    this.observe?.(object, raw);
  }

  /** Resolves to whether it worked. If not, it is a gap. */
  async attempt(subject: Omit<Gap, 'why'>, read: () => Promise<void>, gaps = this.gaps): Promise<boolean> {
    try {
      await read();
      return true;
    } catch (error) {
      gaps.push({ ...subject, why: hasCode(error, 403) ? 'forbidden' : messageOf(error) });
      return false;
    }
  }
}

/** The parent kinds that this cluster may have, with those that `findService` has learnt of. Discovery is asked because RBAC refuses a list before it can be a 404. */
export async function servedParentKinds(client: KubeClient): Promise<ParentKind[]> {
  const unserved = await client.call('GET', `/apis/${apiVersionOf(KINDS.DeploymentConfig)}`).then(
    () => false,
    (error: unknown) => hasCode(error, 404),
  );
  const builtIn = PARENT_KINDS.filter((kind) => kind !== 'DeploymentConfig' || !unserved);
  return [...builtIn, ...(kindsWith('parent') as ParentKind[])];
}
