import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { VERSION } from '#dist/cli/shared/version.js';

/** Writes the built command, with its libraries, as the one CommonJS file that Node can embed. Gives their licences. */
export async function bundle(outfile) {
  const { metafile } = await build({
    entryPoints: ['dist/cli/main.js'],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    metafile: true,
    // It would warn of the libraries' code.
    logLevel: 'error',
    // Embedded code has no import() and no address. The address serves only to require Node's own modules.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'process.execPath' },
    plugins: [
      {
        name: 'version',
        setup: ({ onLoad }) =>
          onLoad({ filter: /cli[\\/]shared[\\/]version\.js$/ }, () => ({
            contents: `export const VERSION = ${JSON.stringify(VERSION)};`,
          })),
      },
    ],
  });
  // The build has already bundled the Kubernetes client, and left a comment with the path of each of its modules.
  const bundledBefore = readFileSync('dist/src/kube/api/client-node.js', 'utf8').match(/(?<=^\/\/ )\S+$/gm);
  return licencesOf([...Object.keys(metafile.inputs), ...bundledBefore]);
}

function licencesOf(paths) {
  const folders = paths.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const read = (file) => readFileSync(join(folder, file), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`== ${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
  });
  return [`== Node.js ${process.version} (MIT; its own LICENSE lists its parts)`, ...notices].join('\n\n');
}
