import { existsSync, readdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '../../support/wait-for.js';

const CGROUPS = '/sys/fs/cgroup';

/** Cgroups belong to no namespace, so those of the containers that were still running are removed by id. */
export async function removeCgroups(dir) {
  const ids = readdirSync(dir)
    .map((sealed) => join(dir, sealed, 'containerd', 'io.containerd.grpc.v1.cri'))
    .flatMap((state) => [join(state, 'containers'), join(state, 'sandboxes')])
    .flatMap((folder) => (existsSync(folder) ? readdirSync(folder) : []));
  // Version 2 has one hierarchy; version 1 has one for each controller.
  const hierarchies = ['.', ...readdirSync(CGROUPS)];
  const paths = hierarchies.flatMap((hierarchy) => ids.map((id) => join(CGROUPS, hierarchy, 'k8s.io', id)));
  for (const path of paths) await waitFor(`${path} to be empty`, () => removed(path));
}

function removed(path) {
  try {
    if (existsSync(path)) rmdirSync(path);
    return true;
  } catch (error) {
    if (error.code !== 'EBUSY') throw error;
    return false;
  }
}
