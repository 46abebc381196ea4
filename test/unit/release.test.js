import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import { parse } from 'yaml';
import { VERSION } from '#dist/cli/shared/version.js';
import { isLoopback, parseFolderUrl, parseRegistry } from '../../scripts/release/addresses.js';
import { writeKrewManifest } from '../../scripts/release/krew.js';
import { committedManifest } from '../support/manifests.js';
import { read, ROOT } from '../support/manual.js';

t.test('the chart has the version of package.json (npm run manifests), and no page or source repeats it', async (t) => {
  t.has(parse(committedManifest('chart/Chart.yaml')), { version: VERSION, appVersion: VERSION });
  const written = ['docs', 'cli', 'src', 'scripts', 'manifests/chart/templates'].flatMap((folder) =>
    readdirSync(new URL(folder, ROOT), { recursive: true })
      .filter((name) => /\.\w+$/.test(name))
      .map((name) => `${folder}/${name}`),
  );
  const repeats = (path) =>
    read(path)
      .match(/\d+(\.\d+)+/g)
      ?.includes(VERSION);
  t.same([...written, 'README.md', 'Dockerfile', 'manifests/chart/values.yaml'].filter(repeats), []);
});

t.test('a registry is read as people paste it', async (t) => {
  for (const typed of [
    'r.example/team',
    ' oci://r.example/team/\n',
    'https://R.Example/team',
    'docker://r.example/team',
  ]) {
    t.equal(parseRegistry(typed), 'r.example/team', typed);
  }
  for (const typed of ['localhost', 'registry:5000', '127.0.0.1:5000/a/b_c']) t.equal(parseRegistry(typed), typed);
  // A bare name would mean another host to each tool.
  for (const typed of ['', 'team', 'team/app', '--tls-verify', 'user:secret@r.example']) {
    t.throws(() => parseRegistry(typed), /must begin with the registry's host/, typed);
  }
  for (const typed of ['r.example/Team', 'r.example/team:v1', 'r.example/../x']) {
    t.throws(() => parseRegistry(typed), /cannot be in a path/, typed);
  }
});

t.test('only loopback is spoken to without TLS', async (t) => {
  const loopback = ['localhost', 'localhost:5000/team', '127.0.0.1:5000'];
  t.same(
    [...loopback, 'localhost.example/team', '127.0.0.1.example', 'r.example/localhost'].filter(isLoopback),
    loopback,
  );
});

t.test('no password is published in an address', async (t) => {
  t.equal(parseFolderUrl(' https://example.com/v1/docs/ '), 'https://example.com/v1/docs');
  for (const typed of [
    'https://me:secret@example.com/',
    'https://example.com/?token=1',
    'example.com',
    'file:///docs',
  ]) {
    t.throws(() => parseFolderUrl(typed), /Give an http or https address/, typed);
  }
});

t.test('the krew manifest lists the archives of other machines, and none of another version', async (t) => {
  const names = [`${VERSION}-darwin-arm64`, `${VERSION}-linux-amd64`, '0.0.1-linux-arm64'];
  const out = t.testdir(Object.fromEntries(names.map((name) => [`tether-${name}.tar.gz`, name])));
  writeKrewManifest(out);
  const { platforms } = parse(readFileSync(`${out}/krew.yaml`, 'utf8')).spec;
  t.same(
    platforms.map(({ selector }) => selector.matchLabels),
    [
      { os: 'darwin', arch: 'arm64' },
      { os: 'linux', arch: 'amd64' },
    ],
  );
});
