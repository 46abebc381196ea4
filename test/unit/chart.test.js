import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import t from 'tap';
import { addServeOptions } from '#dist/cli/shared/serve-options.js';
import { parseTimeout } from '#dist/src/base/duration.js';
import { CAPPED_KEYS, SETTINGS } from '#dist/src/model/settings.js';
import { OTHER_KINDS, KINDS, WORKLOAD_KINDS } from '#dist/src/model/kinds.js';
import {
  CHART,
  committedManifest,
  objectsIn,
  plainManifest,
  templateArgs,
  webhooksManifest,
} from '../support/manifests.js';
import { clientProgram } from '../support/clients.js';
import { page } from '../support/manual.js';
import { run } from '../support/programs.js';

t.setTimeout(600_000);
const HELMS = { 'Helm 3': await clientProgram('helm3'), 'Helm 4': await clientProgram('helm') };

/** `values` is YAML as a person types it, or an object. */
const render = (values, helm = HELMS['Helm 4']) =>
  run(helm, [...templateArgs('own'), '--set=image.repository=example.com:5000/tether', '--values=-'], {
    input: values,
  });

async function rendered(values, helm) {
  const { code, stdout, stderr } = await render(values, helm);
  if (code !== 0) throw new Error(stderr);
  const objects = objectsIn(stdout);
  const find = (kind) => objects.find((object) => object.kind === kind);
  const pod = find('Deployment').spec.template.spec;
  return { objects, find, pod, container: pod.containers[0] };
}

const serveCommand = () => addServeOptions(new Command().exitOverride());
const optionsFrom = ({ args }) => serveCommand().parse(args.slice(1), { from: 'user' }).opts();

for (const [title, helm] of Object.entries(HELMS)) {
  t.test(`${title} renders kube-tether.yaml as it is committed; if not, run npm run manifests`, async (t) => {
    t.equal(await plainManifest(helm), committedManifest('kube-tether.yaml'));
    t.match(await run(helm, ['lint', '--strict', '--kube-version=1.30.0', '--set=image.repository=x', CHART]), {
      code: 0,
    });
  });

  t.test(`${title} refuses a wrong value by its name`, async (t) => {
    for (const [values, named] of [
      ['replicaCount: 3', /replicaCount/],
      ['replicas: two', /replicas/],
      ['settings: {pendingTimeout: 5m}', /pendingTimeout/],
      ['settings: {ttl: 5m}', /ttl/],
      ['settings: {pending-timeout: 300}', /pending-timeout: "300" is not valid. Use a duration with a unit/],
      ['server: {settle: 0}', /server.settle: "0" is not valid/],
      ['settings: {pending-action: delete}', /settings.pending-action: "delete" is not valid. Use one of: auto/],
      ['settings: {auto-owner: true}', /settings.auto-owner/],
      ['settings: {teardown: never}', /settings.teardown: "never" is not valid. Use one of: on, off/],
      ['openshift: {useConstraints: maybe}', /useConstraints/],
      ['server: {settle: never}', /server.settle/],
      ['server: {reviewTimeout: 1m}', /server.reviewTimeout: "1m" is not valid/],
      ['server: {logLevel: loud}', /server.logLevel/],
      ['server: {port: 443}', /server.port/],
      ['server: {port: 8080}', /server.port and server.probePort/],
      ['hostNetwork: true', /hostNetwork needs another server.port/],
      ['certificate: {validity: 30s}', /certificate.validity/],
      ['certificate: {source: secret}', /certificate.secretName/],
      ['certificate: {source: secret, secretName: kube-tether-tls}', /certificate.secretName/],
      ['image: {tag: 1.10}', /image.tag/],
    ]) {
      t.match(await render(values, helm), { code: 1, stderr: named }, values);
    }
    t.match(await run(helm, templateArgs()), { code: 1, stderr: /image.repository is required/ });
    t.match(await run(helm, [...templateArgs(), '--set=image.repository=x:1']), {
      code: 1,
      stderr: /image.repository/,
    });
  });

  t.test(`${title} takes on and off for settings.teardown, with or without quotes`, async (t) => {
    for (const [typed, flags] of [
      ['on', ['--teardown=on']],
      ['off', ['--teardown=off']],
      ['Off', ['--teardown=off']],
      ['"on"', ['--teardown=on']],
      ['" off "', ['--teardown=off']],
      ['""', []],
    ]) {
      const { args } = (await rendered(`settings: {teardown: ${typed}}`, helm)).container;
      t.same(
        args.filter((arg) => arg.startsWith('--teardown')),
        flags,
        typed,
      );
    }
  });

  t.test(`${title} pins our own pods to an OpenShift constraint whenever we may use them all`, async (t) => {
    for (const [values, server, hook = server] of [
      ['{}', 'restricted-v2'],
      // What `--reuse-values` gives after a chart that had no such value.
      ['openshift: null', 'restricted-v2'],
      ['podAnnotations: {team: platform}', 'restricted-v2'],
      ['podSecurityContext: {runAsUser: 1000}', 'nonroot-v2'],
      ['podSecurityContext: {fsGroup: 1000}', 'nonroot-v2'],
      ['securityContext: {runAsUser: 1000}', 'nonroot-v2'],
      ['{hostNetwork: true, server: {port: 10260}}', 'hostnetwork-v2', 'restricted-v2'],
      ['podAnnotations: {openshift.io/required-scc: mine}', 'mine'],
      ['openshift: {useConstraints: false}', undefined],
    ]) {
      const { find } = await rendered(values, helm);
      const required = (kind) => find(kind).spec.template.metadata.annotations?.['openshift.io/required-scc'];
      const granted = find('ClusterRole').rules.some(({ verbs }) => verbs.includes('use'));
      t.same([required('Deployment'), required('Job'), granted], [server, hook, server !== undefined], values);
    }
  });
}

t.test('webhooks.yaml is what the service registers; if not, run npm run manifests', async (t) => {
  t.equal(webhooksManifest(), committedManifest('webhooks.yaml'));
});

t.test("the chart has the package's version", async (t) => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url)));
  t.has(objectsIn(committedManifest('chart/Chart.yaml'))[0], { version, appVersion: version });
});

t.test('the chart accepts the durations that the server accepts, and no other', async (t) => {
  const good = [
    '90s',
    '1h30m',
    ' 1.5H ',
    '.5d',
    '2 Weeks',
    '1h, 30 min',
    '1 hour and 5min',
    '+5m',
    '500µs',
    'Never',
    '3653d',
  ];
  const bad = ['5', '0s', '-1h', '5M', '1,5h', '1h30', '1 hour banana', '2 months', '3654d', '1.2.3s', 'soon'];
  for (const text of [...good, ...bad]) {
    const { code } = await render({ settings: { 'pending-timeout': text } });
    t.equal(code === 0, parseTimeout(text).problem === undefined, JSON.stringify(text));
  }
});

t.test('the chart and the server agree on what a brake or a ceiling is', async (t) => {
  const cases = {
    brake: [25, ' 25', 'OFF', 0, -1, '2.5', 'many', 1_000_001],
    ceilings: ['ttl=7d\nscratch-ttl = 8 hours,', 'ttl=1h, 30m ignore=False', 'none', 'ttl', 'ttl=never', 'ttl: 7d'],
    'default-ttl': ['3 days', '1d, jobs = 1h, 30m\npods=never', 'pods', 'pods=', 'pods: 1d', 3],
    'expiry-notice': ['1h', 'never'],
    'scratch-ttl': ['forever'],
    'finished-owners': ['Workflow.argoproj.io, Pod', 'wf\npods.', 'none', 'argoproj.io/Workflow', ',', 'a..b'],
    'pending-timeout': ['forever'],
  };
  cases.ceilings.push('ignore=true', 'ttl=1d,ttl=2d', 'owner=1d', CAPPED_KEYS.map((key) => `${key}=1d`).join());
  for (const [key, values] of Object.entries(cases)) {
    for (const value of values) {
      const { code } = await render({ settings: { [key]: value } });
      t.equal(code === 0, SETTINGS[key].parse(String(value)).problem === undefined, `${key}: ${JSON.stringify(value)}`);
    }
  }
});

t.test('every flag that has a use in a cluster has a value, which reaches the server', async (t) => {
  const { container } = await rendered(`
    settings: { pending-timeout: 2 hours, image-timeout: 1m, pending-action: Report, scratch-ttl: 2d, finished-ttl: never,
      detached-ttl: 15m, init-timeout: 1h, job-ttl: 1d, failed-ttl: 1w, finished-owners: [Workflow.argoproj.io, Pod],
      teardown: off, teardown-timeout: 1w, auto-owner: off, ignore: false, default-ttl: 'pods=1d, jobs=7d', expiry-notice: 2d, sleep: off, contact: '#team', brake: off, ceilings: 'ttl=7d, ignore=false' }
    server: { port: 9443, probePort: 9090, bindAddress: '::', settle: 1s, nodeQuarantine: 1m, maxActionsPerMinute: 600000,
      clusterBrake: 1000000, reviewTimeout: 5s, shutdownDelay: 2s, logLevel: DEBUG }
    profiles: { sandbox: { settings: { sleep: 1d } } }
    lifetimeKinds: [secrets]
    parentKinds: [rollouts.argoproj.io]
    kubelet: { ca: "\\uFEFFissuer\\r\\n-----BEGIN CERTIFICATE-----\\r\\nAAAA\\r\\n-----END CERTIFICATE-----" }
    certificate: { validity: 1d }`);
  const options = optionsFrom(container);
  t.has(options, { namespace: 'own', pendingTimeout: '2 hours', autoOwner: 'off', ignore: 'false', port: 9443 });
  t.has(options, { probePort: 9090, maxActionsPerMinute: 600_000, logLevel: 'debug', certValidity: 86_400_000 });

  t.has(options, { jobTtl: '1d', finishedOwners: 'Workflow.argoproj.io, Pod' });
  t.has(options, { brake: 'off', clusterBrake: 1_000_000, ceilings: 'ttl=7d, ignore=false' });

  const unset = serveCommand().options.filter(({ long }) => !container.args.some((arg) => arg.startsWith(`${long}=`)));
  t.same(
    unset.map(({ long }) => long),
    ['--kubeconfig', '--context', '--url', '--cert-dir', '--notify-url', '--alertmanager-url'],
  );
});

t.test('an address for messages reaches the server as a variable, from the values or from a Secret', async (t) => {
  const server = { notifyUrl: 'https://chat.example/$(A)\n', alertmanagerUrlSecret: { name: 'receivers' } };
  const extraEnv = [{ name: 'NO_PROXY', value: '.svc' }];
  const { container, find } = await rendered({ server, extraEnv, networkPolicy: { enabled: true } });
  t.same(container.env, [
    { name: 'TETHER_ALERTMANAGER_URL', valueFrom: { secretKeyRef: { name: 'receivers', key: 'url' } } },
    { name: 'TETHER_NOTIFY_URL', value: 'https://chat.example/$$(A)' },
    ...extraEnv,
  ]);
  t.notMatch(container.args.join(), /url/i);
  t.same(find('Job').spec.template.spec.containers[0].env, extraEnv, 'the uninstall hook needs no Secret');
  const ports = find('NetworkPolicy')
    .spec.egress.slice(2)
    .map(({ ports }) => ports.map(({ port }) => port));
  t.same(
    ports,
    [
      [443, 9093],
      [53, 53, 5353, 5353],
    ],
    'the way to them is open',
  );

  const other = await rendered({ server: { notifyUrlSecret: { name: 'chat', key: 'hook' } } });
  t.same(other.container.env, [
    { name: 'TETHER_NOTIFY_URL', valueFrom: { secretKeyRef: { name: 'chat', key: 'hook' } } },
  ]);
  await t.rejects(
    rendered({ server: { notifyUrl: 'chat.example/token' } }),
    /^(?![^]*token)[^]*server.notifyUrl is not valid/,
  );
  await t.rejects(rendered({ server: { ...server, notifyUrlSecret: { name: 'chat' } } }), /are both set/);
  await t.rejects(rendered({ settings: { sleep: 'never' } }), /settings.sleep: "never" is not valid/);
  await t.rejects(rendered({ settings: { contact: 'é'.repeat(201) } }), /longer than 200/);
});

t.test('the way to the kubelets is open unless they are not read, and their account can be left out', async (t) => {
  const egressOf = async (policy, kubelet = {}) =>
    (await rendered({ networkPolicy: { enabled: true, ...policy }, kubelet })).find('NetworkPolicy').spec.egress[1];
  const nodes = [{ ipBlock: { cidr: '10.0.0.0/24' } }];
  t.equal(await egressOf({}, { readSessions: false }), undefined);
  t.same(await egressOf({}), { ports: [{ port: 10250 }] });
  t.same(await egressOf({ kubelets: nodes }), { ports: [{ port: 10250 }], to: nodes });

  const hasAccount = async (values) => /kube-tether-kubelet/.test((await render(values)).stdout);
  t.same([await hasAccount('kubelet: null'), await hasAccount('kubelet: {readSessions: false}')], [true, false]);
  const { stderr } = await render('{kubelet: {readSessions: false}, settings: {detached-ttl: 15m}}');
  t.match(stderr, 'settings.detached-ttl needs kubelet.readSessions');
  t.match((await render('kubelet: {ca: ca.crt}')).stderr, 'kubelet.ca holds no certificate in PEM');
});

t.test('the recommended values reach the server', async (t) => {
  const options = optionsFrom((await rendered(committedManifest('chart/values-recommended.yaml'))).container);
  t.has(options, { clusterBrake: 250, pendingAction: 'fail-fast' });
  t.equal(options.detachedTtl, undefined);
});

t.test('the image is named by tag or by digest', async (t) => {
  const digest = `sha256:${'a'.repeat(64)}`;
  t.equal((await rendered('image: {tag: 20300131}')).container.image, 'example.com:5000/tether:20300131');
  t.equal((await rendered({ image: { tag: 'v1', digest } })).container.image, `example.com:5000/tether@${digest}`);
});

for (const certificate of [{ source: 'cert-manager' }, { source: 'secret', secretName: 'mine' }]) {
  t.test(`a certificate from ${certificate.source} is mounted, and no Secret but our key may be read`, async (t) => {
    const { objects, find, pod, container } = await rendered({ certificate });
    const requested = objects.find(({ spec }) => spec?.dnsNames?.includes('kube-tether.own.svc'));
    t.equal(pod.volumes[0].secret.secretName, certificate.secretName ?? requested.spec.secretName);
    t.equal(optionsFrom(container).certDir, container.volumeMounts[0].mountPath);
    const onSecrets = find('Role').rules.filter(({ resources }) => resources.includes('secrets'));
    t.same(
      onSecrets.filter(({ verbs }) => !['create', 'delete'].includes(verbs.join())),
      [{ apiGroups: [''], resources: ['secrets'], resourceNames: ['kube-tether-key'], verbs: ['get'] }],
    );
  });
}

t.test('the optional objects select what the chart makes', async (t) => {
  const on = { enabled: true };
  const { find } = await rendered({
    podLabels: { team: 'platform', 'app.kubernetes.io/component': 'other' },
    ...{ networkPolicy: on, serviceMonitor: on, prometheusRule: on, dashboard: on },
  });
  const [server, hook] = ['Deployment', 'Job'].map((kind) => find(kind).spec.template.metadata.labels);
  t.has(server, { team: 'platform', ...find('Service').spec.selector });
  t.has(server, find('PodDisruptionBudget').spec.selector.matchLabels);
  t.notHas(hook, find('Service').spec.selector, 'the hook would wait for itself to stop');
  for (const labels of [server, hook]) t.has(labels, find('NetworkPolicy').spec.podSelector.matchLabels);
  t.has(find('Service').metadata.labels, find('ServiceMonitor').spec.selector.matchLabels);
  t.same(find('PrometheusRule').spec, objectsIn(committedManifest('chart/files/alerts.yaml'))[0]);
  t.equal(find('ConfigMap').data['kube-tether.json'], committedManifest('chart/files/dashboard.json'));
});

t.test("each alert's runbook_url is below docsUrl", async (t) => {
  for (const docsUrl of ['https://example.com/v1/docs', 'https://example.com/v1/docs/']) {
    const { rules } = (await rendered({ prometheusRule: { enabled: true, docsUrl } })).find('PrometheusRule').spec
      .groups[0];
    t.same(
      rules.map(({ annotations }) => annotations.runbook_url),
      rules.map(({ alert }) => `https://example.com/v1/docs/alerts.md#${alert.toLowerCase()}`),
    );
  }
});

t.test("the manual's port for EKS Fargate leaves nothing on the kubelet's", async (t) => {
  const port = Number(/EKS Fargate.*`--set server\.port=(\d+)`/.exec(page('other-tools'))?.[1]);
  const { objects, find, container } = await rendered({ server: { port }, networkPolicy: { enabled: true } });
  const [{ targetPort }] = find('Service').spec.ports;
  t.equal(optionsFrom(container).port, port);
  t.equal(container.ports.find(({ name }) => name === targetPort).containerPort, port);
  t.same(find('NetworkPolicy').spec.ingress[0].ports, [{ port }]);
  const egress = (key, value) => (key === 'egress' ? undefined : value);
  t.notMatch(JSON.stringify(objects, egress), '10250');
});

t.test('the rights follow the table of kinds', async (t) => {
  const { rules } = objectsIn(committedManifest('kube-tether.yaml')).find(({ kind }) => kind === 'ClusterRole');
  const granted = (verb) =>
    rules
      .filter(({ verbs, resourceNames }) => verbs.includes(verb) && !resourceNames)
      .flatMap(({ apiGroups, resources }) => resources.map((resource) => `${apiGroups}/${resource}`))
      .sort();
  const managed = [...WORKLOAD_KINDS, ...OTHER_KINDS].map((kind) => `${KINDS[kind].group}/${KINDS[kind].plural}`);
  t.same(granted('delete'), managed.toSorted());
  t.same(granted('patch'), [...managed, '/pods/status', 'batch/jobs/status'].sort());
  t.notMatch(JSON.stringify(rules), /secrets|leases|\*/);
});
