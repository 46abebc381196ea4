// These need no kubelet, but they need Debian's promtool, and `npm test` installs all that it needs by itself.
import { join } from 'node:path';
import t from 'tap';
import { stringify } from 'yaml';
import { createProbeServer } from '#dist/cli/serve/probes.js';
import { registry } from '#dist/src/telemetry/metrics.js';
import { CHART, committedManifest, objectsIn } from '../support/manifests.js';
import { run } from '../support/programs.js';

const ALERTS = join(CHART, 'files', 'alerts.yaml');
const { rules } = objectsIn(committedManifest('chart/files/alerts.yaml'))[0].groups[0];
const { panels } = JSON.parse(committedManifest('chart/files/dashboard.json'));
const panelQueries = panels
  .flatMap(({ targets }) => targets)
  .map(({ expr }) => expr.replaceAll('$__rate_interval', '5m'));

// A sample a minute for half an hour, in promtool's notation: START+STEPxCOUNT.
const steady = (value) => `${value}+0x30`;
const rising = (step) => `0+${step}x30`;
const bucket = (le) => `kube_tether_review_duration_seconds_bucket{le="${le}"}`;
const failOpen = (name) => `apiserver_admission_webhook_fail_open_count{name="${name}"}`;

const HEALTHY = {
  'kube_tether_leader{pod="a"}': steady(1),
  'kube_tether_leader{pod="b"}': steady(0),
  [failOpen('pods.kube-tether.io')]: steady(3),
  [failOpen('another.example')]: rising(5),
  'kube_tether_watch_up{resource="pods",pod="a"}': steady(1),
  'kube_tether_watch_up{resource="pods",pod="b"}': '1+0x27 0 0 0',
  'kube_tether_reviews_total{result="allowed"}': rising(1000),
  'kube_tether_reviews_total{result="error"}': rising(1),
  [bucket(1)]: rising(999),
  [bucket(3)]: rising(1000),
  [bucket('+Inf')]: rising(1000),
  'kube_tether_certificate_expiry_timestamp_seconds{pod="a"}': steady(8 * 86_400),
  'kube_tether_certificate_expiry_timestamp_seconds{pod="starting"}': steady(0),
  kube_tether_longest_wait_seconds: rising(60),
  kube_tether_refused_releases: steady(0),
  'kube_tether_actions_total{action="delete",result="stale"}': rising(9),
  'kube_tether_queue_depth{queue="actions"}': '0+0x25 5000+0x4',
  kube_tether_policy_refusals_total: '0+0x5 1+0x25',
  kube_tether_breaches_total: steady(1),
  'kube_tether_held_actions{by="pause"}': steady(7),
  'kube_tether_held_actions{by="brake"}': steady(0),
  'kube_tether_pauses{scope="namespace"}': '0+0x5 1+0x25',
};

/** For each alert, the series that set it off and the labels that it then has. */
const FAULTS = {
  KubeTetherDown: [{ 'kube_tether_leader{pod="a"}': '1 stale', 'kube_tether_leader{pod="b"}': '0 stale' }],
  KubeTetherNoLeader: [{ 'kube_tether_leader{pod="a"}': steady(0) }],
  KubeTetherUnreachable: [{ [failOpen('pods.kube-tether.io')]: rising(1) }],
  KubeTetherWatchDown: [{ 'kube_tether_watch_up{resource="pods",pod="b"}': steady(0) }, { resource: 'pods' }],
  KubeTetherReviewErrors: [{ 'kube_tether_reviews_total{result="error"}': rising(20) }],
  KubeTetherReviewsSlow: [{ [bucket(1)]: rising(900) }],
  KubeTetherCertificateExpiring: [{ 'kube_tether_certificate_expiry_timestamp_seconds{pod="a"}': steady(6 * 86_400) }],
  KubeTetherParentWaiting: [{ kube_tether_longest_wait_seconds: '3600+60x30' }],
  KubeTetherReleaseRefused: [{ kube_tether_refused_releases: steady(1) }],
  KubeTetherActionsFailing: [
    { 'kube_tether_actions_total{action="fail",result="error"}': rising(1) },
    { action: 'fail' },
  ],
  KubeTetherPolicyRefuses: [{ kube_tether_policy_refusals_total: '0 4+0x9 5+0x9 6+0x9' }],
  KubeTetherBacklog: [{ 'kube_tether_queue_depth{queue="actions"}': steady(5000) }, { queue: 'actions' }],
  KubeTetherBreach: [{ kube_tether_breaches_total: '0+0x25 1+0x4' }],
  KubeTetherBraked: [{ 'kube_tether_held_actions{by="brake"}': steady(40) }],
  KubeTetherPaused: [{ 'kube_tether_pauses{scope="namespace"}': steady(1) }],
};

function scenario(name, series, firing) {
  const exp_samples = firing.map((labels) => {
    const pairs = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
    return { labels: `{${pairs}}`, value: 1 };
  });
  const expr = 'sum without (alertstate, severity) (ALERTS{alertstate="firing"})';
  return {
    name,
    interval: '1m',
    input_series: Object.entries(series).map(([series, values]) => ({ series, values })),
    promql_expr_test: [{ expr, eval_time: '30m', exp_samples }],
  };
}

async function promtool(t, args, document) {
  const file = join(t.testdir({ 'input.yaml': stringify(document) }), 'input.yaml');
  const { code, stdout, stderr } = await run('promtool', [...args, file]).catch((error) => {
    throw new Error(`this test needs promtool on PATH (the package prometheus has it): ${error.message}`);
  });
  t.equal(code, 0, `promtool ${args.join(' ')}`, { stdout, stderr });
}

t.test('each alert fires for its own fault alone, and none for a healthy service', async (t) => {
  const tests = rules.map(({ alert }) => {
    const [series, labels] = FAULTS[alert];
    return scenario(alert, { ...HEALTHY, ...series }, [{ alertname: alert, ...labels }]);
  });
  await promtool(t, ['test', 'rules'], { rule_files: [ALERTS], tests: [scenario('healthy', HEALTHY, []), ...tests] });
});

t.test("the alerts and the dashboard's queries are valid", async (t) => {
  const recorded = panelQueries.map((expr, index) => ({ record: `panel:${index}`, expr }));
  await promtool(t, ['check', 'rules'], { groups: [{ name: 'all', rules: [...rules, ...recorded] }] });
});

// The API server's own metric is looked for in test/cluster/replicas.test.js.
t.test('they use only metrics and labels that exist', async (t) => {
  createProbeServer(() => true);
  for (const query of [...rules.map(({ expr }) => expr), ...panelQueries]) {
    for (const [name] of query.matchAll(/\b(kube_tether|process|nodejs)_\w+/g)) {
      const metric = registry.getSingleMetric(name.replace(/_bucket$/, ''));
      const labels = [...query.matchAll(/by \(([^)]+)\)|\{(\w+)=/g)].flatMap(([, by, one]) => (by ?? one).split(', '));
      t.ok(
        metric && labels.every((label) => label === 'le' || metric.labelNames.includes(label)),
        `${name} in ${query}`,
      );
    }
  }
});
