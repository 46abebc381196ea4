// The programs that tests and scripts run besides the control plane, each fetched once into the sandbox's cache.
import { join } from 'node:path';
import { controlPlaneBinaries } from '#dist/sandbox/binaries.js';
import { cached, findOnPath } from '#dist/sandbox/cache.js';
import { findConda, fromConda } from '#dist/sandbox/conda.js';
import { fromArchive, fromKubernetes, GO_ARCHITECTURE, UPSTREAM } from '#dist/sandbox/releases.js';
import { messageOf, UserError } from '#dist/src/base/errors.js';
import { run, showProgress } from './programs.js';

const SITES = { ...UPSTREAM, helm: 'https://get.helm.sh' };

function helm(version) {
  const [major] = version.split('.');
  const platform = `${process.platform}-${GO_ARCHITECTURE}`;
  function download(sites) {
    const url = `${sites.helm}/helm-v${version}-${platform}.tar.gz`;
    return fromArchive({ url, checksums: `${url}.sha256sum`, path: `${platform}/helm` }, showProgress);
  }
  const fits = async (path) => (await run(path, ['version', '--short'])).stdout.startsWith(`v${major}.`);
  return { program: 'helm', spec: `kubernetes-helm=${major}`, download, fits };
}

const kubectl = (version) => ({
  program: 'kubectl',
  spec: `kubernetes-client=${version}`,
  download: (sites) => fromKubernetes(sites.kubernetes, version, ['kubectl'], showProgress),
  // Its file name is its field manager, so one under another name will not do.
  fits: () => false,
});

/** `npm test` may use only those with a `download`, which is for a machine without conda. */
const PROGRAMS = {
  helm: helm('4.2.0'),
  helm3: helm('3.19.0'),
  // The last whose `run` made parents.
  'kubectl-1.17': kubectl('1.17.5'),
  'kubectl-1.30': kubectl('1.30.3'),
  oc: { program: 'oc', spec: 'openshift-cli' },
  krew: { program: 'kubectl-krew', spec: 'kubectl-krew' },
  syft: { program: 'syft', spec: 'syft' },
  wrk: { program: 'wrk', spec: 'wrk' },
};

export const FOR_NPM_TEST = Object.keys(PROGRAMS).filter((name) => PROGRAMS[name].download);

const located = new Map();

/** The path of one of PROGRAMS. */
export function clientProgram(name) {
  if (!located.has(name)) located.set(name, locate(name, process.env, SITES));
  return located.get(name);
}

export async function fetchSharedPrograms() {
  await controlPlaneBinaries(process.env, showProgress);
  for (const name of FOR_NPM_TEST) await clientProgram(name);
}

export async function locate(name, env, sites) {
  const { program, spec, download, fits = () => true } = PROGRAMS[name];
  for (const PATH of [env.TETHER_K8S_BIN, env.PATH]) {
    for (const path of [findOnPath(name, { PATH }), findOnPath(program, { PATH })].filter(Boolean)) {
      if (await fits(path)) return path;
    }
  }
  return installProgram(name, { program, spec, download: download?.(sites) }, env);
}

/** From conda-forge if there is a conda, and otherwise by `download`. `place` is where its caller has looked. */
export async function installProgram(name, { program, spec, download, place = 'on PATH' }, env = process.env) {
  const dir = await cached(name, [program], env, async (...where) => {
    const conda = findConda(env);
    if (conda) return fromConda(conda, { packages: [spec], programs: [program] }, env, showProgress)(...where);
    if (!download) throw new UserError(`put ${program} ${place}, or install micromamba, which fetches it`);
    await download(...where).catch((error) => {
      throw new UserError(`cannot get ${name} (${messageOf(error)}). Install micromamba, which fetches it`);
    });
  });
  return join(dir, program);
}
