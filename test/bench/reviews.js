import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clientProgram } from '../support/clients.js';
import { mustRun } from '../support/programs.js';
import { PEPR, startEmptyWebhook, startPepr } from './peers.js';
import { sampleReview } from './sample-review.js';
import { startBenchCluster, startRecommended, untilQuiet } from './stage.js';
import { result, turnAbout } from './statistics.js';

const ROUNDS = 9;
const SECONDS = 1;

/**
 * wrk posts a ReplicaSet's captured review to us, to an empty handler and to Pepr; both programs are installed on first use.
 * Most of a review's cost is parsing the body, and the socket, as in the empty handler. When busy, the service writes
 * the answers that are ready together, which the empty handler does not.
 */
export async function reviews(t) {
  const wrk = await clientProgram('wrk');
  const cluster = await startBenchCluster(t);
  const service = await startRecommended(t, cluster);
  const review = await sampleReview(cluster);
  const [empty, pepr] = [await startEmptyWebhook(t), await startPepr(t, cluster, review)];
  const script = join(cluster.dir, 'review.lua');
  writeFileSync(
    script,
    `wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\nwrk.body = [==[${review}]==]\n`,
  );

  let counted;
  async function load(url) {
    await untilQuiet();
    const report = await mustRun(wrk, ['-t1', '-c16', `-d${SECONDS}s`, '-s', script, url]);
    if (/Non-2xx|Socket errors/.test(report)) throw new Error(`${url} did not answer every review:\n${report}`);
    counted = Number(/(\d+) requests in/.exec(report)[1]);
    return Number(/Requests\/sec:\s*([\d.]+)/.exec(report)[1]);
  }
  const patched = async () => (await service.metrics()).sum('kube_tether_reviews_total', { result: 'patched' });
  const contenders = {
    empty: () => load(empty.url),
    pepr: () => load(pepr.url),
    async ours() {
      const before = await patched();
      const rate = await load(`${service.url}/mutate`);
      if ((await patched()) - before < counted) throw new Error('some reviews were answered without a patch');
      return rate;
    },
  };
  await turnAbout(3, contenders);
  const samples = await turnAbout(ROUNDS, contenders);

  const row = { work: 'Mutating reviews a second', unit: '', ours: samples.ours, atLeast: true };
  return [
    result({ ...row, baseline: samples.empty, against: 'an empty fastify handler', must: 0.7, goal: 0.9 }),
    result({ ...row, baseline: samples.pepr, against: `${PEPR} stamping one annotation` }),
  ];
}
