import { copyFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { VERSION } from '#dist/cli/shared/version.js';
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

/** A registry that cannot be read counts as empty: the push then fails, with its own words. */
export async function isPublished(helm, registry) {
  const args = ['show', 'chart', chartAddress(registry), `--version=${VERSION}`, ...helmFlagsFor(registry)];
  return (await run(helm, args)).code === 0;
}

export const pushChart = (helm, registry, out) =>
  mustRun(helm, ['push', join(out, PACKAGE), `oci://${registry}/charts`, ...helmFlagsFor(registry)]);
