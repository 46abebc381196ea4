import { UserError } from '../../src/base/errors.js';
import { nameOf } from '../../src/base/text.js';
import { type Kind, KINDS, namedKinds, OTHER_KINDS } from '../../src/model/kinds.js';
import { type KubeObject, namespaceOf, type ObjectName } from '../../src/model/objects.js';
import { withProfile } from '../../src/model/profiles.js';
import { trim } from '../../src/model/trim.js';
import { parseObjectName, refuseMalformed } from './object-name.js';
import type { ClusterOptions } from './options.js';
import { Reading, servedParentKinds } from './reading.js';

/** The one object that a command is about. */
export async function nameSubject(
  verb: string,
  typed: string,
  options: ClusterOptions,
): Promise<[Reading, ObjectName]> {
  refuseMalformed(verb, typed);
  const reading = await Reading.begin(options);
  const { client, installed } = reading;
  const { kind, name } = parseObjectName(verb, typed, installed.leader);
  const namespace = kind === 'Namespace' ? '' : (options.namespace ?? client.contextNamespace);
  if (kind === 'DeploymentConfig' && !(await servedParentKinds(client)).includes(kind))
    throw new UserError(`this cluster serves no ${KINDS[kind].plural}`);
  return [reading, { kind, namespace, name }];
}

export async function readSubject(
  { client, installed }: Reading,
  subject: ObjectName,
): Promise<KubeObject | undefined> {
  const raw = await client.get(KINDS[subject.kind], subject);
  return raw && withProfile(trim(subject.kind, raw), installed.profiles);
}

export function describeMissing(subject: ObjectName): string {
  return `there is no ${nameOf(subject)}${subject.namespace ? ` in the namespace ${subject.namespace}` : ''}`;
}

/** Reads all that may be above or below it. */
export async function readAround(reading: Reading, object: KubeObject): Promise<void> {
  const namespace = namespaceOf(object);
  const kinds = new Set<Kind>(['Pod', ...(await servedParentKinds(reading.client)), ...OTHER_KINDS, ...namedKinds()]);
  await Promise.all([reading.namespace(namespace), ...[...kinds].map((each) => reading.list(each, namespace))]);
  reading.index.put(object);
  reading.needsFlags();
}
