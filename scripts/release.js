// `npm run release -- REGISTRY`: publishes the image and the chart, and writes the files to offer beside them.
import { VERSION } from '#dist/cli/shared/version.js';
import { findOnPath } from '#dist/sandbox/cache.js';
import { UserError } from '#dist/src/base/errors.js';
import { NAME } from '#dist/src/model/names.js';
import { clientProgram } from '../test/support/clients.js';
import { DEFAULT_BASE } from '../test/support/node-versions.js';
import { showProgress } from '../test/support/programs.js';
import { parseFolderUrl, parseRegistry } from './release/addresses.js';
import { chartAddress, helmFlagsFor, isPublished, packageChart, pushChart } from './release/chart.js';
import { writeChecksums } from './release/checksums.js';
import { releaseCommand } from './release/command.js';
import { writeExecutable } from './release/executable.js';
import { pushImage, writeSboms } from './release/image.js';
import { writeKrewManifest } from './release/krew.js';

async function release({ out, baseImage, docsUrl, downloadUrl, overwrite }, [registry], scratch) {
  if (!findOnPath('buildah', process.env)) throw new UserError('install buildah, which builds the image');
  const [helm, syft] = [await clientProgram('helm'), await clientProgram('syft')];
  if (!overwrite && (await isPublished(helm, registry))) {
    throw new UserError(
      `${registry} already has ${VERSION}, and clusters may run its image. Raise the version with npm version, or pass --overwrite`,
    );
  }

  showProgress('Building the executable');
  await writeExecutable(out, scratch);
  const image = await pushImage(registry, baseImage, scratch);
  const files = [
    ...writeKrewManifest(out, downloadUrl),
    ...(await writeSboms(syft, image, out)),
    ...(await packageChart(helm, { image, docsUrl }, out, scratch)),
  ];
  writeChecksums(out, files);
  // Last, so that a run that fails leaves nothing that people can install, and can be repeated.
  showProgress(`Pushing ${chartAddress(registry)}`);
  await pushChart(helm, registry, out);

  const flags = ['--version', VERSION, '--namespace', NAME, '--create-namespace', ...helmFlagsFor(registry)];
  console.log(`Published ${image}

To install it:
  helm install ${NAME} ${chartAddress(registry)} ${flags.join(' ')} --wait

To offer for download, in ${out}:
  ${[...files, 'SHA256SUMS'].join('\n  ')}`);
}

await releaseCommand('release', release)
  .argument('<registry>', 'where to push, such as registry.example.com/team', parseRegistry)
  .option('--base-image <image>', 'a base for amd64 and arm64, with Node, npm and a shell', DEFAULT_BASE)
  .option('--docs-url <url>', "where docs/ can be read, for the alerts' runbook_url", parseFolderUrl)
  .option('--overwrite', 'replace this version, if the registry has it')
  .parseAsync();
