import { Agent } from 'node:https';
import { CONFIGURATION_KINDS } from '#dist/webhooks/configurations.js';
import { cronJob, pod } from '../support/builders.js';
import { postReview, startEmptyWebhook } from './peers.js';
import { ourCa, sampleReview } from './sample-review.js';
import { inParallel, range, startBenchCluster, startRecommended, UNSCHEDULED, untilQuiet } from './stage.js';
import { median, quantile, result, turnAbout } from './statistics.js';

const ROUNDS = 8;
const CREATES = 400;

/** Those of our webhooks that `chosen` picks, again: for namespaces with the label `name`, and failing closed. */
async function registerCopy(cluster, name, { origin, ca }, { chosen = () => true, path }) {
  for (const kind of CONFIGURATION_KINDS) {
    const { apiVersion, webhooks } = await cluster.get(kind, 'kube-tether');
    const copies = webhooks.filter((each) => each.namespaceSelector.matchExpressions && chosen(each));
    for (const { clientConfig, namespaceSelector } of copies) {
      clientConfig.url = origin + (path ?? new URL(clientConfig.url).pathname);
      clientConfig.caBundle = Buffer.from(ca).toString('base64');
      namespaceSelector.matchExpressions[0].key = name;
    }
    await cluster.create({
      apiVersion,
      kind,
      metadata: { name },
      webhooks: copies.map((each) => ({ ...each, failurePolicy: 'Fail' })),
    });
  }
}

/** Until the compiler has warmed to the paths, as it has in a service that has run for a while. */
async function warmUp(review, ca, urls) {
  const agent = new Agent({ keepAlive: true });
  await inParallel(8, range(10_000), (index) => postReview(urls[index % urls.length], ca, review, agent));
  agent.destroy();
}

/**
 * Most of the cost is the call, and the API server's own work on a patch: it decodes the pod again and reruns its
 * plug-ins. Of what lies beyond a constant patch, half is our handler, and half the condition that spares the second
 * call. A label selector would be free, but cannot tell that another webhook has held the pod.
 */
export async function podCreate(t) {
  const cluster = await startBenchCluster(t);
  const service = await startRecommended(t, cluster);
  // A process each, as ours has: one that served both would be called twice as often, with warmer processor caches.
  const [empty, constant] = [await startEmptyWebhook(t), await startEmptyWebhook(t)];
  await registerCopy(cluster, 'empty', empty, {});
  const isForPodCreates = ({ name, reinvocationPolicy }) => name.startsWith('pods.') && reinvocationPolicy;
  await registerCopy(cluster, 'constant', constant, { chosen: isForPodCreates, path: '/constant-patch' });

  let made = 0;
  async function creator(options, isStamped) {
    const ns = await cluster.namespace(options);
    // A parent whose controller leaves the pods alone, so that admission has an owner to check.
    const owner = await ns.create(cronJob('owner'));
    return async () => {
      const startedAt = performance.now();
      const { metadata } = await ns.create(pod(`pod-${made++}`, { owner, ...UNSCHEDULED }));
      const took = performance.now() - startedAt;
      if (isStamped !== (metadata.annotations !== undefined)) throw new Error('a create took the wrong path');
      return took;
    };
  }
  const contenders = {
    ours: await creator({ mode: 'enforce' }, true),
    empty: await creator({ labels: { empty: 'enforce' } }, false),
    constant: await creator({ labels: { constant: 'enforce' } }, true),
    none: await creator({}, false),
  };
  const [review, ca] = [await sampleReview(cluster), await ourCa(cluster)];
  await warmUp(review, ca, [`${service.url}/mutate`]);
  await warmUp(review, empty.ca, [empty.url]);
  await warmUp(review, constant.ca, [`${constant.origin}/constant-patch`]);
  await turnAbout(CREATES / 2, contenders);

  const reviews = async () => (await service.metrics()).sum('kube_tether_reviews_total');
  const reviewsBefore = await reviews();
  const rounds = [];
  while (rounds.length < ROUNDS) {
    await untilQuiet();
    rounds.push(await turnAbout(CREATES, contenders));
  }
  const calls = ((await reviews()) - reviewsBefore) / (ROUNDS * CREATES);
  const times = Object.entries({ median, p99: (samples) => quantile(samples, 0.99) }).flatMap(([name, measure]) => {
    const of = (contender) => rounds.map((round) => measure(round[contender]));
    // Over all rounds together: one round has too few creates above its p99.
    const overall = (contender) => measure(rounds.flatMap((round) => round[contender]));
    const row = (contender, against, targets) =>
      result({
        work: `Pod create, ${name}`,
        unit: ' ms',
        ours: of('ours'),
        baseline: of(contender),
        against,
        score: overall('ours') / overall(contender),
        ...targets,
      });
    return [
      row('none', 'no webhook', { inManual: name === 'median' }),
      row(
        'constant',
        'one webhook that returns a constant patch',
        name === 'median' && { must: 1.12, goal: 1.03, inManual: true },
      ),
      row('empty', 'our registration, with webhooks that patch nothing'),
    ];
  });
  const work = "Calls for a healthy controller's pod";
  return [result({ work, unit: '', ours: [calls], score: calls, scoreUnit: '', must: 1 }), ...times];
}
