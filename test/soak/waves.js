// What reaches every run on a cluster. The runs of a wave have the same `meet` steps, and at each they wait for one another.
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { faults } from '../support/fault-proxy.js';
import { PROFILES, UPGRADED_PROFILES } from './profiles.js';

/** For the service's last writes to be answered, and to reach the history. */
const DRAINING_MS = 1000;

/** For `size` runs, each of which must `leave`. Resolves `over` once they have, and the rig is as it was before. */
export function startWave(rig, size) {
  const { cluster, history, replicas } = rig;
  const copy = join(cluster.dir, 'etcd-backup');
  const met = {};
  const endCalm = rig.stayCalm();
  let [waiting, absence, isChanged, finish] = [[]];

  /** The service is cut off meanwhile, so that nothing that it does escapes the history. */
  async function restartControlPlane(across, whileDown) {
    const cut = rig.beginAbsence();
    const rules = replicas.map(({ proxy }) => proxy.on(() => true, faults.reset()));
    for (const { proxy } of replicas) proxy.resetConnections();
    await sleep(DRAINING_MS);
    await across(() => cluster.restartControlPlane(whileDown));
    cut.at = Date.now();
    for (const rule of rules) rule.remove();
    await rig.endAbsence(cut);
    return cut;
  }

  const events = {
    others: () => undefined,

    async outage() {
      absence = rig.beginAbsence();
      await Promise.all(replicas.map(({ service }) => service.kill()));
      met.outage = { from: Date.now() };
      isChanged = true;
    },

    async return({ upgraded }) {
      if (upgraded) rig.setProfiles(UPGRADED_PROFILES);
      met.outage.to = Date.now();
      await rig.restart(absence);
      isChanged = upgraded;
    },

    async backup() {
      met.backup = await restartControlPlane(history.acrossBackup, (dataDir) => {
        rmSync(copy, { recursive: true, force: true });
        cpSync(dataDir, copy, { recursive: true });
      });
    },

    async restore() {
      met.restore = await restartControlPlane(history.acrossRestore, (dataDir) => {
        rmSync(dataDir, { recursive: true });
        cpSync(copy, dataDir, { recursive: true });
      });
    },

    // Only the `Date` header jumps: the API server's own clock is the machine's.
    async jump({ ms }) {
      const restart = rig.beginAbsence();
      met.jump = { at: Date.now(), ms };
      isChanged = true;
      rig.shiftClock(ms);
      await rig.endAbsence(restart);
    },
  };

  function goOnIfAllWait() {
    if (waiting.length === 0 || waiting.length < size) return;
    const all = waiting;
    waiting = [];
    const happening = rig.recovered().then(() => events[all[0].step.event](all[0].step));
    for (const { resolve } of all) resolve(happening);
  }

  async function undo() {
    if (isChanged) {
      await Promise.all(replicas.map(({ service }) => service.stop()));
      rig.shiftClock(0);
      rig.setProfiles(PROFILES);
      await rig.restart();
    }
    endCalm();
  }

  return {
    met,
    over: new Promise((resolve) => (finish = resolve)),

    meet: (step) =>
      new Promise((resolve) => {
        waiting.push({ step, resolve });
        goOnIfAllWait();
      }),

    leave() {
      if (--size === 0) finish(undo());
      else goOnIfAllWait();
    },
  };
}
