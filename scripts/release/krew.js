import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { KUBECTL_COMPLETER } from '#dist/cli/completion/scripts.js';
import { VERSION } from '#dist/cli/shared/version.js';
import { sha256Of } from './checksums.js';

export const archiveName = (os, arch) => `tether-${VERSION}-${os}-${arch}.tar.gz`;

/** Lists each archive of this version in `out`, those from other machines too. Gives the files that belong to it. */
export function writeKrewManifest(out, downloadUrl) {
  const platforms = readdirSync(out).flatMap((name) => {
    const [, os, arch] = /-(\w+)-(\w+)\.tar\.gz$/.exec(name) ?? [];
    return name === archiveName(os, arch) ? [{ name, os, arch }] : [];
  });
  const manifest = {
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name: 'tether' },
    spec: {
      version: `v${VERSION}`,
      shortDescription: 'Find leaked pods, and operate kube-tether',
      description:
        'Lists the pods and workloads that have leaked in any cluster. Where kube-tether is\n' +
        'installed, it says what will be deleted and why, and keeps, pauses or frees it.\n',
      caveats:
        'For completion, give it a second name:\n' +
        `  ln -s kubectl-tether "\${KREW_ROOT:-$HOME/.krew}/bin/${KUBECTL_COMPLETER}"\n`,
      platforms: platforms.map(({ name, os, arch }) => ({
        selector: { matchLabels: { os, arch } },
        uri: downloadUrl ? `${downloadUrl}/${name}` : name,
        sha256: sha256Of(join(out, name)),
        bin: 'tether',
      })),
    },
  };
  writeFileSync(join(out, 'krew.yaml'), stringify(manifest, { blockQuote: 'literal' }));
  return ['krew.yaml', ...platforms.map(({ name }) => name)];
}
