import type { V1SelfSubjectReview } from '@kubernetes/client-node';
import { skipRefusal } from './api/api-error.js';
import type { KubeClient } from './api/client.js';

const SELF_REVIEWS = {
  kind: 'SelfSubjectReview',
  group: 'authentication.k8s.io',
  version: 'v1',
  plural: 'selfsubjectreviews',
};

/** The user whom the API server takes us for. Everybody may ask, unless a cluster has taken that right away. */
export async function ownAccount(client: KubeClient): Promise<string | undefined> {
  const review = await client.create<V1SelfSubjectReview>(SELF_REVIEWS, {}).catch(skipRefusal);
  return review?.status?.userInfo?.username;
}
