import { readProfiles } from '#dist/src/model/profile-values.js';
import { scenario } from './support/scenario.js';

const withPreview = (settings) => ({ profiles: readProfiles({ preview: { settings } }, 'test') });
const NAMED = { lifetimeKinds: ['namespaces'] };

await scenario(
  'a profile that gains a lifetime gives a notice, and the brake counts what it ends',
  async (t, { namespace, pods, edit, wait, left, restart }) => {
    edit(namespace, {}, { profile: 'preview' });
    pods(3);
    await wait(100);
    await restart(withPreview({ 'default-ttl': '10s', brake: 2 }));
    await wait(600);
    t.equal(left(), 3, 'held');
    edit(namespace, { brake: '3' });
    await wait(5);
    t.equal(left(), 0);
  },
  withPreview({}),
);

await scenario(
  'a removed profile ends nothing, and its return is a change of terms',
  async (t, { namespace, pods, edit, wait, left, restart }) => {
    edit(namespace, {}, { profile: 'preview' });
    await wait(1);
    pods(1);
    pods(1, { ttl: '200s' });
    await wait(100);
    await restart({ profiles: [] });
    await wait(600);
    t.equal(left(), 2);
    await restart();
    await wait(55);
    t.equal(left(), 2);
    await wait(10);
    t.equal(left(), 0);
  },
  withPreview({ 'default-ttl': '200s' }),
);

await scenario(
  "a profile's ttl is never obeyed as typed, when the annotation above it is taken off",
  async (t, { cluster, namespace, edit, wait }) => {
    edit(namespace, { ttl: '1d' }, { profile: 'preview' });
    await wait(100);
    edit(namespace, { ttl: null });
    await wait(55);
    t.equal(cluster.all('Namespace').length, 1);
    await wait(10);
    t.equal(cluster.all('Namespace').length, 0);
  },
  { ...withPreview({ ttl: '110s' }), ...NAMED },
);

await scenario(
  "a profile's default-ttl reaches the kinds of which the cache keeps only some",
  async (t, { cluster, namespace, put, edit, wait }) => {
    edit(namespace, {}, { profile: 'preview' });
    await wait(1);
    put('Secret', 'password', { namespace: 'team' });
    await wait(65);
    t.equal(cluster.all('Secret').length, 0);
  },
  { ...withPreview({ 'default-ttl': 'secrets=60s' }), lifetimeKinds: ['secrets'] },
);
