import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import { messageOf } from '../src/base/errors.js';
import type { Installer, Progress } from './cache.js';

const ETCD_VERSION = '3.5.21';
const GO_ARCHITECTURES: Partial<Record<string, string>> = { x64: 'amd64', ppc64: 'ppc64le' };

/** This processor, as Go programs, images and krew name it. */
export const GO_ARCHITECTURE = GO_ARCHITECTURES[process.arch] ?? process.arch;

export interface ReleaseSites {
  readonly kubernetes: string;
  readonly etcd: string;
}

export const UPSTREAM: ReleaseSites = {
  kubernetes: 'https://dl.k8s.io/release',
  etcd: 'https://github.com/etcd-io/etcd/releases/download',
};

/** Downloads etcd and the named Kubernetes programs from their projects' releases, checking each one's SHA-256. */
export function fromReleases(
  sites: ReleaseSites,
  version: string,
  programs: readonly string[],
  progress: Progress,
): Installer {
  return async (binDir, workspace) => {
    if (process.platform !== 'linux') throw new Error('Kubernetes releases its servers for Linux only');
    await fromKubernetes(sites.kubernetes, version, programs, progress)(binDir, workspace);
    const release = `${sites.etcd}/v${ETCD_VERSION}`;
    const folder = `etcd-v${ETCD_VERSION}-linux-${GO_ARCHITECTURE}`;
    const archive = { url: `${release}/${folder}.tar.gz`, checksums: `${release}/SHA256SUMS`, path: `${folder}/etcd` };
    await fromArchive(archive, progress)(binDir, workspace);
  };
}

export function fromKubernetes(
  site: string,
  version: string,
  programs: readonly string[],
  progress: Progress,
): Installer {
  return async (binDir) => {
    for (const program of programs) {
      const url = `${site}/v${version}/bin/${process.platform}/${GO_ARCHITECTURE}/${program}`;
      const checksum = await (await get(`${url}.sha256`)).text();
      await download(url, checksum, join(binDir, program), progress);
    }
  };
}

/** Takes the program at `path`, one folder deep, from a tar archive. `checksums` lists it as sha256sum does. */
export function fromArchive(
  { url, checksums, path }: Readonly<Record<'url' | 'checksums' | 'path', string>>,
  progress: Progress,
): Installer {
  return async (binDir, workspace) => {
    const lines = (await (await get(checksums)).text()).split('\n');
    const file = join(workspace.dir, basename(url));
    await download(url, lines.find((line) => line.trim().endsWith(basename(url))) ?? '', file, progress);
    await extract({ file, cwd: binDir, strip: 1, strict: true, preserveOwner: false }, [path]);
  };
}

async function download(url: string, checksumLine: string, file: string, progress: Progress): Promise<void> {
  const expected = /^\s*([0-9a-f]{64})\b/i.exec(checksumLine)?.[1]?.toLowerCase();
  if (!expected) throw new Error(`no checksum is published for ${url}`);

  const response = await get(url);
  const megabytes = Math.ceil(Number(response.headers.get('content-length')) / 1e6);
  progress(`Downloading ${basename(file)}${megabytes ? ` (${megabytes} MB)` : ''}`);
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(hashed, createWriteStream(file, { mode: 0o755 })).catch((error: unknown) => {
    throw failure(url, error);
  });
  if (hash.digest('hex') !== expected) throw new Error(`${url} does not match its published checksum`);
}

async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((error: unknown) => {
    throw failure(url, error);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

// fetch itself says only "fetch failed" or "terminated".
function failure(url: string, error: unknown): Error {
  return new Error(`cannot download ${url}: ${messageOf((error as Error).cause ?? error)}`);
}
