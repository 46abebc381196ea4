import t from 'tap';
import { committedManifest, objectsIn, templateArgs } from '../support/manifests.js';
import { clientProgram } from '../support/clients.js';
import { run } from '../support/programs.js';

t.setTimeout(600_000);
const rulesIn = (yaml) =>
  objectsIn(yaml)
    .find(({ kind }) => kind === 'ClusterRole')
    .rules.map((rule) => JSON.stringify(rule));

for (const name of ['helm', 'helm3']) {
  const helm = await clientProgram(name);
  const render = (input) => run(helm, [...templateArgs(), '--set=image.repository=x', '--values=-'], { input });

  t.test(`${name}: each named kind gets its rights and its flag, and nothing else does`, async (t) => {
    const { stdout } = await render({
      lifetimeKinds: ['NS', 'pvc, ingress.networking.k8s.io', 'deploy', 'rollouts.v1alpha1.argoproj.io'],
      parentKinds: 'rollouts.argoproj.io jobs.batch.volcano.sh',
    });
    const always = rulesIn(committedManifest('kube-tether.yaml'));
    t.same(
      rulesIn(stdout)
        .filter((rule) => !always.includes(rule))
        .map((rule) => Object.values(JSON.parse(rule)).join(' ')),
      [
        ' namespaces',
        ' persistentvolumeclaims',
        'networking.k8s.io ingresses',
        'argoproj.io rollouts',
        'batch.volcano.sh jobs',
      ].map((resource) => `${resource} get,list,watch,patch,delete`),
    );
    t.match(
      stdout,
      '"--lifetime-kinds=namespaces,persistentvolumeclaims,ingresses.networking.k8s.io,rollouts.argoproj.io"',
    );
    t.match(stdout, '"--parent-kinds=rollouts.argoproj.io,jobs.batch.volcano.sh"');
  });

  t.test(`${name}: what cannot be made a right fails by name`, async (t) => {
    for (const entry of ['secerts', 'nodes', '*', '*.example.com', 'Rollout.argoproj.io', 'pods/exec']) {
      t.match(await render({ lifetimeKinds: [entry] }), { code: 1, stderr: `lifetimeKinds: "${entry}" is not valid` });
    }
    t.match(await render({ parentKinds: ['secrets'] }), { code: 1, stderr: '"secrets" is no custom resource' });
  });
}
