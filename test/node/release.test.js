// `npm run release` against a real registry. It needs buildah and root, but no kubelet: install.test.js runs the result.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { list } from 'tar';
import { parse } from 'yaml';
import { VERSION } from '#dist/cli/shared/version.js';
import { LOOPBACK } from '#dist/sandbox/ports.js';
import { clientProgram } from '../support/clients.js';
import { objectsIn, templateArgs } from '../support/manifests.js';
import { CHECKOUT, mustRun, run } from '../support/programs.js';
import { startPublisher } from './harness/publisher.js';
import { OTHER_ARCHITECTURE } from './harness/stand-in-base.js';

const ARCHITECTURES = ['amd64', 'arm64'];
const TYPES = ['index', 'manifest'].map((type) => `application/vnd.oci.image.${type}.v1+json`).join();

const { host, registry, out, release } = await startPublisher(t);
const read = (name) => readFileSync(join(out, name), 'utf8');
const ask = (path) => fetch(`http://${host}/v2/${path}`, { headers: { accept: TYPES } });
const json = async (path) => (await ask(path)).json();
const imagesIn = (yaml) => objectsIn(yaml).flatMap(({ spec }) => spec?.template?.spec.containers[0].image ?? []);

async function filesOf({ digest }) {
  const paths = [];
  const layer = Buffer.from(await (await ask(`team/kube-tether/blobs/${digest}`)).arrayBuffer());
  list({ sync: true, onReadEntry: ({ path }) => paths.push(path) }).end(layer);
  return paths;
}

t.plan(8);

await t.test('a registry that cannot be read is not taken for an empty one', async (t) => {
  const methods = new Set();
  const closed = createServer(({ method }, response) => {
    methods.add(method);
    response.writeHead(403).end();
  });
  await once(closed.listen(0, LOOPBACK), 'listening');
  t.teardown(() => closed.close());
  const refusal = await release(`${LOOPBACK}:${closed.address().port}/team`);
  t.match(refusal, { code: 1, stderr: /^error: cannot tell whether .* --overwrite.*403: Forbidden/m });
  t.same([...methods], ['GET'], 'nothing is pushed');
});

await t.test('a base for one processor is refused, and nothing is published', async (t) => {
  const refusal = await release(registry, `--base-image=${host}/base:one`);
  t.match(refusal, { code: 1, stderr: `has no image for ${OTHER_ARCHITECTURE}` });
  t.same(await json('_catalog'), { repositories: ['base'] });
});

const urls = ['--docs-url=https://example.com/manual/', '--download-url=https://example.com/files/'];
const published = await release(`oci://${registry}/`, ...urls);
if (published.code !== 0) throw new Error(published.stderr);
const index = await ask(`team/kube-tether/manifests/${VERSION}`);
const image = `${registry}/kube-tether@${index.headers.get('docker-content-digest')}`;

await t.test("the image has each processor's base, and the same program with no native code", async (t) => {
  const { manifests } = await index.json();
  t.same(manifests.map(({ platform }) => platform.architecture).sort(), ARCHITECTURES);
  const programs = [];
  for (const { digest, platform } of manifests) {
    const { config, layers } = await json(`team/kube-tether/manifests/${digest}`);
    t.has(await json(`team/kube-tether/blobs/${config.digest}`), {
      architecture: platform.architecture,
      config: { User: '65532:65532', Labels: { 'org.opencontainers.image.version': VERSION } },
    });
    const isOther = platform.architecture === OTHER_ARCHITECTURE;
    t.equal((await filesOf(layers[0])).includes('bin/node'), !isOther, `the base for ${platform.architecture}`);
    programs.push(await filesOf(layers.at(-1)));
  }
  t.ok(programs[0].includes('app/dist/cli/main.js'));
  t.same(programs[1], programs[0]);
  t.same(
    programs[0].filter((path) => /\.node$|\/@esbuild\/./.test(path)),
    [],
  );
});

for (const name of ['helm', 'helm3']) {
  await t.test(`${name} pulls a chart that names that image by digest, until a value names another`, async (t) => {
    const [helm, chart] = [await clientProgram(name), `oci://${registry}/charts/kube-tether`];
    const env = { HOME: t.testdir() };
    const render = (...args) => mustRun(helm, [...templateArgs('own', chart), '--plain-http', ...args], { env });
    t.same(imagesIn(await render()), [image, image], 'for the service and the uninstall hook');
    t.equal(imagesIn(await render('--set=image.tag=other'))[0], `${registry}/kube-tether:other`);
    t.equal(imagesIn(await render('--set=image.repository=mirror.example/x'))[0], `mirror.example/x:${VERSION}`);
    t.match(await render('--set=prometheusRule.enabled=true'), 'https://example.com/manual/alerts.md#kubetetherdown');
  });
}

await t.test('each SBOM lists the libraries in the image, and no tool of the build', async (t) => {
  const { dependencies } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json')));
  for (const architecture of ARCHITECTURES) {
    const names = JSON.parse(read(`kube-tether-${VERSION}-linux-${architecture}.spdx.json`)).packages.map(
      ({ name }) => name,
    );
    t.same(
      Object.keys(dependencies).filter((name) => !names.includes(name)),
      [],
    );
    t.notOk(names.includes('typescript'));
    t.equal(names.includes('npm'), architecture !== OTHER_ARCHITECTURE, 'and what is in its own base');
  }
});

await t.test('the files to offer name what was published, and each has its checksum', async (t) => {
  t.match(published.stdout, `Published ${image}\n`);
  t.same(imagesIn(read('kube-tether.yaml')), [image]);
  t.match(parse(read('krew.yaml')).spec.platforms[0].uri, `https://example.com/files/tether-${VERSION}-linux-`);
  const { code, stdout } = await run('sha256sum', ['--check', 'SHA256SUMS'], { cwd: out });
  t.equal(code, 0);
  const offered = readdirSync(out).filter((name) => !['SHA256SUMS', 'tether'].includes(name));
  t.same(stdout.match(/.*(?=: OK)/gm).filter(Boolean), offered.sort());
});

await t.test('a version is published once', async (t) => {
  t.match(await release(registry), { code: 1, stderr: `already has ${VERSION}` });
});
