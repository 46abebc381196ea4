import { UserError } from '../../src/base/errors.js';
import { nameOf } from '../../src/base/text.js';
import { type Kind, KINDS, namedKinds, OTHER_KINDS } from '../../src/model/kinds.js';
import { type KubeObject, namespaceOf } from '../../src/model/objects.js';
import { trim } from '../../src/model/trim.js';
import { parseObjectName, refuseMalformed } from './object-name.js';
import type { ClusterOptions } from './options.js';
import { Reading, servedParentKinds } from './reading.js';

/** The one object that a command is about. */
export async function findSubject(
  verb: string,
  typed: string,
  options: ClusterOptions,
): Promise<[Reading, KubeObject]> {
  refuseMalformed(verb, typed);
  const reading = await Reading.begin(options);
  const { client, installed } = reading;
  const { kind, name } = parseObjectName(verb, typed, installed.leader);
  const namespace = kind === 'Namespace' ? undefined : (options.namespace ?? client.contextNamespace ?? 'default');
  if (kind === 'DeploymentConfig' && !(await servedParentKinds(client)).includes(kind))
    throw new UserError(`this cluster serves no ${KINDS[kind].plural}`);
  const raw = await client.get(KINDS[kind], { namespace, name });
  if (!raw)
    throw new UserError(`there is no ${nameOf({ kind, name })}${namespace ? ` in the namespace ${namespace}` : ''}`);
  return [reading, trim(kind, raw)];
}

/** Reads all that may be above or below it. */
export async function readAround(reading: Reading, object: KubeObject): Promise<void> {
  const namespace = namespaceOf(object);
  const kinds = new Set<Kind>(['Pod', ...(await servedParentKinds(reading.client)), ...OTHER_KINDS, ...namedKinds()]);
  await Promise.all([reading.namespace(namespace), ...[...kinds].map((each) => reading.list(each, namespace))]);
  reading.index.put(object);
  reading.needsFlags();
}
