import { copyFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { VERSION } from '#dist/cli/shared/version.js';
import { UserError } from '#dist/src/base/errors.js';
import { NAME, PREFIX } from '#dist/src/model/names.js';
import { CHART, plainManifest } from '../../test/support/manifests.js';
import { mustRun, run } from '../../test/support/programs.js';
import { isLoopback } from './addresses.js';

const PACKAGE = `${NAME}-${VERSION}.tgz`;

export const chartAddress = (registry) => `oci://${registry}/charts/${NAME}`;
export const helmFlagsFor = (registry) => (isLoopback(registry) ? ['--plain-http'] : []);

function setIn(file, path, value) {
  const document = parseDocument(readFileSync(file, 'utf8'));
  document.setIn(path, value);
  writeFileSync(file, document.toString({ lineWidth: 0 }));
}

/** Writes the chart that runs `image`, and the same as plain manifests. Gives the files' names. */
export async function packageChart(helm, { image, docsUrl }, out, scratch) {
  const copy = join(scratch, 'chart');
  cpSync(CHART, copy, { recursive: true });
  setIn(join(copy, 'Chart.yaml'), ['annotations', `${PREFIX}image`], image);
  if (docsUrl) setIn(join(copy, 'values.yaml'), ['prometheusRule', 'docsUrl'], docsUrl);
  await mustRun(helm, ['package', copy, `--version=${VERSION}`, `--app-version=${VERSION}`, `--destination=${out}`]);

  writeFileSync(join(out, `${NAME}.yaml`), await plainManifest(helm, join(out, PACKAGE)));
  copyFileSync(join(CHART, 'values-recommended.yaml'), join(out, 'values-recommended.yaml'));
  return [PACKAGE, `${NAME}.yaml`, 'values-recommended.yaml'];
}

/** Only the registry's own 404 counts as a no: after any other failure, a push might yet succeed. */
export async function isPublished(helm, registry) {
  const args = ['show', 'chart', chartAddress(registry), `--version=${VERSION}`, ...helmFlagsFor(registry)];
  const { code, stderr } = await run(helm, args);
  if (code === 0) return true;
  if (stderr.includes(`:${VERSION}: not found`)) return false;
  throw new UserError(
    `cannot tell whether ${registry} already has ${VERSION}. Check the address and your helm registry login, or pass --overwrite. Helm said: ${stderr.trim()}`,
  );
}

export const pushChart = (helm, registry, out) =>
  mustRun(helm, ['push', join(out, PACKAGE), `oci://${registry}/charts`, ...helmFlagsFor(registry)]);
