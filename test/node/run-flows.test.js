import { readFileSync } from 'node:fs';
import t from 'tap';
import { LABELS } from '#dist/src/model/names.js';
import { IMAGE, pod, startService, UNREACHABLE_IMAGE } from '../support/index.js';
import {
  annotate,
  eventOn,
  eventually,
  gone,
  inPhase,
  isLive,
  laterDeadline,
  markOf,
  NOWHERE,
  once,
  ours,
  secondsEndingSoon,
} from '../support/outcomes.js';
import { clientProgram } from '../support/clients.js';
import { kubectlOf, startClient } from '../support/terminal.js';
import { nodeCluster } from './harness/index.js';

const cluster = await nodeCluster(t);
await startService(t, cluster);
const programs = { kubectl: kubectlOf(cluster), oc: await clientProgram('oc') };

const WARNING =
  /^Warning: kube-tether: this scratch pod will be deleted (?:15m after it starts .*, or )?24h after it ends, or 24h after .* To keep it: kubectl (.*)$/m;

// A shell that ends on SIGTERM. As process 1 it would sit out the pod's 30 s of grace.
const SHELL = ['--', 'sh', '-c', 'exec 3<&0; trap "exit 0" TERM; sh <&3 & wait'];

const run = (image, ...more) => [
  'run',
  'scratch',
  `--image=${image}`,
  '-i',
  '--rm',
  '--expose',
  '--port=80',
  ...more,
  ...SHELL,
];

const FLOWS = {
  'kubectl run -i --rm --expose': { program: 'kubectl', args: run, exposed: true },
  'oc run -i --rm --expose': { program: 'oc', args: run, exposed: true },
  'kubectl debug --copy-to': {
    program: 'kubectl',
    args: () => ['debug', 'source', '-i', '--copy-to=scratch', `--image=${IMAGE}`, ...SHELL],
  },
  'oc debug': { program: 'oc', args: () => ['debug', 'pod/source', '--no-tty'], tidiesOn: 'SIGINT' },
};

const scratchPodIn = (ns) =>
  eventually('a scratch pod', async () => (await ns.list('Pod', { labelSelector: LABELS.scratch }))[0]);

/** Sets the namespace's scratch-ttl to end shortly, and checks that the pod goes then. */
async function assertCollected(t, ns, name) {
  const scratch = await ns.get('Pod', name);
  const seconds = secondsEndingSoon(scratch, 2);
  await annotate(cluster, 'Namespace', ns.name, { 'scratch-ttl': `${seconds}s`, 'expiry-notice': '1s' });
  const due = Date.parse(markOf(scratch, 'last-used') ?? scratch.metadata.creationTimestamp) + seconds * 1000;
  await gone(ns, 'Pod', name);
  t.ok(Date.parse((await eventOn(ns, name, 'ScratchExpired')).firstTimestamp) >= due, 'not before its time');
}

t.jobs = 30;

for (const [flow, { program, args, exposed, tidiesOn }] of Object.entries(FLOWS)) {
  for (const signal of ['SIGINT', 'SIGKILL']) {
    for (const attached of [false, true]) {
      t.test(`${flow}: ${signal} ${attached ? 'after it was attached' : 'before the pod started'}`, async (t) => {
        const ns = await cluster.namespace({ mode: 'enforce' });
        // The debug commands copy the source's spec, and so its reason not to start.
        if (!exposed) await ns.create(pod('source', { podSpec: attached ? {} : NOWHERE }));
        const client = startClient(t, ns, programs[program], args(attached ? IMAGE : UNREACHABLE_IMAGE));
        const { name } = (await scratchPodIn(ns)).metadata;
        if (exposed) await client.says(/Warning: kube-tether: service\/scratch will be deleted with pod\/scratch/);
        t.equal((await client.says(WARNING)).match(/this scratch pod/g).length, 1, 'one warning');
        if (attached) {
          await client.attached();
          await once(ns, 'Pod', name, (each) => markOf(each, 'last-used'));
        }
        await client.end(signal);

        if (signal === tidiesOn && !(await isLive(ns, 'Pod', name))) await gone(ns, 'Pod', name);
        else await assertCollected(t, ns, name);
        if (exposed) t.ok(await gone(ns, 'Service', 'scratch'), 'the Service went too');
        else t.ok(await isLive(ns, 'Pod', 'source'), 'the pod that was debugged stays');
      });
    }
  }
}

t.test('a run whose shell ended with its client goes at finished-ttl', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const client = startClient(t, ns, programs.kubectl, run(IMAGE, '--restart=Never'));
  await client.attached();
  await client.end('SIGKILL');
  const { finishedAt } = (await inPhase(ns, 'scratch', 'Succeeded')).status.containerStatuses[0].state.terminated;
  await annotate(cluster, 'Namespace', ns.name, { 'finished-ttl': '4s' });
  await Promise.all([gone(ns, 'Pod', 'scratch'), gone(ns, 'Service', 'scratch')]);
  const { firstTimestamp } = await eventOn(ns, 'scratch', 'FinishedExpired');
  t.ok(Date.parse(firstTimestamp) >= Date.parse(finishedAt) + 4000, 'not before its time');
});

t.test("debug node's pod, as kubectl sends it, is collected", async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const review = JSON.parse(readFileSync(new URL('../fixtures/reviews/kubectl-debug-node.json', import.meta.url)));
  const { apiVersion, kind, metadata, spec } = review.request.object;
  // The real one would mount this machine's root. With a gate it never starts.
  const held = { ...spec, nodeName: undefined, schedulingGates: [{ name: 'example.com/hold' }] };
  const sent = { apiVersion, kind, metadata: { name: metadata.name, labels: metadata.labels }, spec: held };
  t.equal((await ns.create(sent, { fieldManager: undefined })).metadata.labels[LABELS.scratch], 'debug');
  await assertCollected(t, ns, metadata.name);
});

t.test('each exec, attach and port-forward postpones scratch-ttl', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  await ns.kubectl(['run', 'shell', `--image=${IMAGE}`, '-i', '--attach=false', ...SHELL]);
  let usedAt = Date.parse((await inPhase(ns, 'shell', 'Running')).metadata.creationTimestamp);
  for (const args of [
    ['exec', 'shell', '--', 'true'],
    ['port-forward', 'shell', ':80'],
    ['attach', 'shell'],
  ]) {
    await eventually('the next second', () => Date.now() > usedAt + 1500);
    const client = startClient(t, ns, programs.kubectl, args);
    const used = await once(ns, 'Pod', 'shell', (each) => Date.parse(markOf(each, 'last-used')) > usedAt);
    usedAt = Date.parse(markOf(used, 'last-used'));
    await client.end('SIGKILL');
  }
  await assertCollected(t, ns, 'shell');
});

t.test('a plain run is never collected, nor a scratch pod that was kept as its warning says', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  t.same(await ns.kubectl(['run', 'plain', `--image=${IMAGE}`]), {
    code: 0,
    stdout: 'pod/plain created\n',
    stderr: '',
  });
  await ns.kubectl(['run', 'done', `--image=${IMAGE}`, '--restart=Never', '--', 'true']);
  const { stderr } = await ns.kubectl(['run', 'kept', `--image=${IMAGE}`, '-i', '--attach=false']);
  t.match(await cluster.kubectl(WARNING.exec(stderr)[1].split(' ')), { code: 0, stderr: /^$/ });
  await inPhase(ns, 'done', 'Succeeded');

  await annotate(cluster, 'Namespace', ns.name, { 'scratch-ttl': '1s' });
  await ns.create(pod('labelled', { labels: ours({ scratch: 'mine' }) }));
  await gone(ns, 'Pod', 'labelled');
  await laterDeadline(ns, 1);
  for (const name of ['plain', 'done', 'kept']) t.ok(await isLive(ns, 'Pod', name), name);
});
