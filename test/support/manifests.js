import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments, stringify } from 'yaml';
import { apiVersionOf, KINDS } from '#dist/src/model/kinds.js';
import { NAME } from '#dist/src/model/names.js';
import { CONFIGURATION_KINDS, webhooksOf } from '#dist/webhooks/configurations.js';
import { mustRun } from './programs.js';

export const MANIFESTS = fileURLToPath(new URL('../../manifests/', import.meta.url));
export const CHART = `${MANIFESTS}chart`;

/** What `buildah build --tag kube-tether:VERSION` calls the image. */
const LOCAL_REPOSITORY = `localhost/${NAME}`;

/** Helm's arguments for rendering the chart without a cluster. */
export const templateArgs = (namespace = NAME, chart = CHART) => [
  ...['template', NAME, chart, '--namespace', namespace],
  ...['--kube-version', '1.30.0'],
];

export const objectsIn = (yaml) => parseAllDocuments(yaml).flatMap((document) => document.toJS() ?? []);

export const committedManifest = (name) => readFileSync(MANIFESTS + name, 'utf8');

/** Of a published chart, or else of the checkout's. */
export async function plainManifest(helm, published) {
  const image = published ? [] : ['--set', `image.repository=${LOCAL_REPOSITORY}`];
  const args = [...templateArgs(NAME, published), '--no-hooks', ...image];
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  const namespace = stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAME, labels } });
  // Helm 3 and 4 differ in the blank lines between documents.
  const rendered = (await mustRun(helm, args)).replace(/^# Source: .*\n/gm, '').replace(/\n+(?=---\n|$)/g, '\n');
  const origin = published ? '.' : ' by `npm run manifests`. Replace the image with the one that you pushed.';
  return `# Rendered from the chart${origin}
# Run \`tether uninstall\` before you delete these objects.
${namespace}${rendered}`;
}

export function webhooksManifest() {
  const documents = CONFIGURATION_KINDS.map((kind) => ({
    apiVersion: apiVersionOf(KINDS[kind]),
    kind,
    metadata: { name: NAME },
    webhooks: webhooksOf(kind, { namespace: NAME }, ''),
  }));
  return `# For reading, not for applying: the service registers these itself, with its CA in each caBundle.
# Written by \`npm run manifests\`.
${documents.map((document) => stringify(document, { aliasDuplicateObjects: false, lineWidth: 120 })).join('---\n')}`;
}
