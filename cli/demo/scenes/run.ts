import { ended } from '../../../sandbox/workspace.js';
import { SECOND } from '../../../src/base/duration.js';
import { KEYS } from '../../../src/model/settings.js';
import type { Act } from '../act.js';
import { leftOf } from '../left-behind.js';
import { IMAGE } from '../workloads.js';

const COMMAND = `run shell -i --rm --expose --port=80 --image=${IMAGE}`;
const SHORTCUT = 'detached-ttl=2s';

export const abandonedRun: Act = {
  id: 'run',
  title: 'kubectl run --rm is killed before it attaches',
  premise:
    '--rm is done by the client, so it dies with the client. Nothing is set in either namespace. The node reports ' +
    "CPU, logs and sessions as a kubelet does. To spare you the default's 15 minutes, a ceiling then shortens them.",
  events: ['DetachedExpired'],
  // The ceiling is a change, so the pod gets a notice as long as its age.
  patienceMs: 90 * SECOND,
  async play(side) {
    // The taint keeps the other acts' pods away.
    const node = await side.sandbox.addNode(side.namespace, { taints: [{ key: 'demo', effect: 'NoSchedule' }] });
    const overrides = { apiVersion: 'v1', spec: { nodeName: node.name, terminationGracePeriodSeconds: 1 } };
    // As during a slow image pull.
    await node.stop();
    side.say(`$ kubectl ${COMMAND}`);
    const kubectl = side.startKubectl([...COMMAND.split(' '), `--overrides=${JSON.stringify(overrides)}`], (line) => {
      if (line.includes('this scratch pod')) side.say(line.replace(/ To keep it: .*/, ''));
    });
    await side.until(
      'the pod and its Service',
      () => side.present('Pod').length + side.present('Service').length === 2,
    );
    kubectl.kill('SIGKILL');
    await ended(kubectl);
    side.say('kubectl is killed while the pod is starting');
    await node.start();
    await side.until('a running pod', () => side.running().length === 1);
    await side.kubectl(`annotate namespace ${side.namespace} ${KEYS.ceilings}=${SHORTCUT}`);
  },
  isOver: (side) => abandonedRun.outcome(side).kept,
  outcome: (side) =>
    leftOf(side, ['Pod', 'Service'], 'the pod was collected, since nobody ever came, and its Service with it'),
};
