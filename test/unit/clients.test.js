import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { create } from 'tar';
import { GO_ARCHITECTURE } from '#dist/sandbox/releases.js';
import { FOR_NPM_TEST, locate } from '../support/clients.js';

const PLATFORM = `${process.platform}-${GO_ARCHITECTURE}`;
const sha256 = (content) => createHash('sha256').update(content).digest('hex');

/** A machine with no conda, and the release sites on loopback. Each program holds the version that was asked for. */
async function withoutConda(t, checksumOf = sha256) {
  const root = t.testdir();
  function fileAt(path) {
    const [, version] = /v([\d.]+)[/-]/.exec(path);
    if (!path.endsWith('.tar.gz')) return version;
    mkdirSync(join(root, PLATFORM), { recursive: true });
    writeFileSync(join(root, PLATFORM, 'helm'), version, { mode: 0o755 });
    return create({ cwd: root, gzip: true, sync: true }, [PLATFORM]).read();
  }
  // Once each: an archive holds its files' times, so a second one might not match the first one's checksum.
  const files = {};
  const server = createServer(({ url }, response) => {
    const [, path, suffix] = /^\/(.*?)(\.sha256|\.sha256sum)?$/.exec(url);
    const file = (files[path] ??= fileAt(path));
    response.end(suffix ? checksumOf(file) + (suffix === '.sha256' ? '' : `  ${path}\n`) : file);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return (name) => locate(name, { XDG_CACHE_HOME: join(root, 'cache') }, { helm: origin, kubernetes: origin });
}

t.test('without conda, Helm and the older kubectls are downloaded', async (t) => {
  const find = await withoutConda(t);
  const wanted = { helm: /^4\./, helm3: /^3\./, 'kubectl-1.17': /^1\.17\./, 'kubectl-1.30': /^1\.30\./ };
  for (const name of FOR_NPM_TEST) t.match(readFileSync(await find(name), 'utf8'), wanted[name], name);
  await t.rejects(find('oc'), /put oc on PATH, or install micromamba/);
});

t.test('a Helm that does not match its checksum is refused', async (t) => {
  const find = await withoutConda(t, () => sha256('other'));
  await t.rejects(find('helm'), /cannot get helm \(.* does not match its published checksum\)/);
});

t.test('no file of npm test needs a program that only conda has', async (t) => {
  const tests = new URL('../', import.meta.url);
  const files = readdirSync(tests, { recursive: true }).filter((name) => /^(unit|quick|cluster)\/.*\.js$/.test(name));
  const needs = files.flatMap((file) => {
    const text = readFileSync(new URL(file, tests), 'utf8');
    const names = text.match(/(?<=clientProgram\(')[^']+|(?<=\w\.)oc\b|(installProgram|nodePrefix)(?=\()/g) ?? [];
    return names.filter((name) => !FOR_NPM_TEST.includes(name)).map((name) => `${file}: ${name}`);
  });
  t.same(needs, []);
});
