import t from 'tap';
import { Planning } from '#dist/src/engine/planning.js';
import { LIFETIMES, PLANNERS } from '#dist/src/features/planners.js';
import { evidenceInMarks } from '#dist/src/lifetimes/evidence-marks.js';
import { forecastOf } from '#dist/src/inspect/forecast.js';
import { factsIn, plansFor, scopeIn } from '#dist/src/inspect/snapshot.js';
import { DEFAULT_TUNING } from '#dist/src/model/bulletin.js';
import { DEADLINE_CONDITION } from '#dist/src/model/names.js';
import { ObjectIndex } from '#dist/src/model/object-index.js';
import { foretellPlan } from '#dist/src/model/plan-text.js';
import { isLifetime, SETTING_KEYS } from '#dist/src/model/settings.js';
import { at, ours, time, tracked } from '../../support/policy-cases.js';

const spec = (nodeName) => ({ nodeName, containers: [{ name: 'main', image: 'app:1' }] });
const running = { spec: spec('node-1'), status: { phase: 'Running' } };

const doomed = tracked('Job', 'doomed', { settings: { 'pending-action': 'fail-fast' } });
const holding = (type) => [{ type, status: 'True', reason: 'ConfigError', lastTransitionTime: time(50) }];

const asleep = `${JSON.stringify({ since: time(60) })} signature`;
const sleeper = tracked('StatefulSet', 'db', { settings: { ttl: '1m', sleep: '1h', asleep } });

/** At least one for each planner. */
const OBJECTS = [
  tracked('Pod', 'stuck', { spec: spec(), status: { phase: 'Pending' } }),
  tracked('Pod', 'ghost', { ...running, spec: spec('gone') }),
  tracked('Pod', 'done', { ...running, status: { phase: 'Succeeded' }, settings: { 'finished-ttl': '1h' } }),
  tracked('Pod', 'shell', { ...running, labels: ours({ scratch: 'run' }) }),
  tracked('Pod', 'kept', { ...running, settings: { ttl: '1m', 'keep-until': time(9000) } }),
  tracked('Pod', 'left', {
    ...running,
    labels: ours({ scratch: 'run' }),
    settings: { 'detached-ttl': '1m', 'last-used': time(10), 'detached-since': time(50) },
  }),
  tracked('Pod', 'made', { ...running, settings: { 'made-by': `pod/gone uid=1 creations-ttl=1m at=${time(0)}` } }),
  doomed,
  tracked('Pod', 'doomed-1', {
    owner: doomed,
    spec: { activeDeadlineSeconds: 1 },
    status: { phase: 'Failed', conditions: holding(DEADLINE_CONDITION) },
  }),
  tracked('Job', 'podless', { status: { startTime: time(0) } }),
  tracked('Job', 'complete', { settings: { 'job-ttl': '1h' }, status: { conditions: holding('Complete') } }),
  tracked('Deployment', 'web', { settings: { ttl: '2h' } }),
  sleeper,
  tracked('Pod', 'db-0', { ...running, owner: sleeper }),
];

for (const mode of ['enforce', 'audit']) {
  t.test(`under ${mode}, the controller and explain come to the same plans`, async (t) => {
    const above = [
      tracked('Namespace', 'team', { namespace: '', labels: ours({ mode }) }),
      tracked('Node', 'node-1', { namespace: '', status: { conditions: [{ type: 'Ready', status: 'True' }] } }),
    ];
    const index = new ObjectIndex([...above, ...OBJECTS]);
    const installation = { namespace: 'kube-tether', flags: {} };
    const snapshot = { index, installation, now: at(100), hasAll: () => true };
    const cache = {
      index,
      subscribe() {},
      find: ({ kind, namespace, name }) => index.find(kind, namespace, name) ?? 'gone',
    };
    const bulkhead = { run: (part, object, step) => step() };
    const context = { cache, bulkhead, tuning: DEFAULT_TUNING, startedAt: 0, now: () => at(100) };
    const planning = new Planning(context, PLANNERS, () => ({ pastOf: () => ({}), ...evidenceInMarks() }));

    const heard = new Set();
    for (const object of OBJECTS) {
      const scope = scopeIn(snapshot, object);
      const plans = planning.plansFor(scope).sort((a, b) => a.at - b.at);
      for (const planner of PLANNERS) if (planner(scope, factsIn(snapshot)).length > 0) heard.add(planner);
      t.equal(JSON.stringify(plansFor(scope, factsIn(snapshot))), JSON.stringify(plans), object.name);
      const later = plansFor(scope, factsIn({ ...snapshot, now: at(101) }));
      if (object.name === 'db-0') t.same(later, plans, 'a plan that moved with the clock would never be due');
      const forecasts = forecastOf(object, snapshot);
      for (const plan of plans.filter(({ at }) => at < Infinity)) {
        const said = foretellPlan(object, plan, mode === 'audit');
        t.ok(
          forecasts.some((each) => each.at === plan.at && each.text.endsWith(said)),
          said,
        );
      }
    }
    const silent = mode === 'audit' ? 1 : 0;
    t.equal(heard.size, PLANNERS.length - silent, 'each planner has had its say, and in an audit nothing is asleep');
  });
}

t.test('each setting that is a lifetime has its row', async (t) => {
  const rows = LIFETIMES.map(({ key }) => key);
  t.same(SETTING_KEYS.filter(isLifetime).sort(), [...rows, 'failed-ttl'].sort(), 'failed-ttl is a variant of two');
});
