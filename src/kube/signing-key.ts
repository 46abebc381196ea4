import { randomBytes } from 'node:crypto';
import { UserError } from '../base/errors.js';
import { SECRET_WITH_DATA } from '../model/kinds.js';
import { KEY_SECRET } from '../model/names.js';
import type { RawConfigMap } from '../model/raw.js';
import type { KubeClient } from './api/client.js';

/** The key that all replicas share. The first to start makes it. */
export async function signingKey(client: KubeClient, namespace: string): Promise<string> {
  const data = { key: randomBytes(32).toString('base64') };
  const key = (await client.ensure<RawConfigMap>(SECRET_WITH_DATA, { namespace, name: KEY_SECRET }, { data }))?.data
    ?.key;
  if (!key) throw new UserError(`secret/${KEY_SECRET} in ${namespace} has no key: delete it, and another is made`);
  return key;
}
