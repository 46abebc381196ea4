// One random run of the real controllers, in memory and in virtual time. notice-oracle.js judges it.
import fc from 'fast-check';
import { signedMark } from '#dist/src/model/signed-marks.js';
import { ours } from '../../support/policy-cases.js';
import { justStarted, kubeletsOf } from './kubelets.js';
import { lead } from './leader.js';
import { memoryCluster } from './memory-cluster.js';
import { boundOf, CEILINGS, noticeLengthOf, observe, whyEarly } from './notice-oracle.js';
import { inVirtualTime } from './virtual-time.js';

/** For reading a kubelet again, the brake's wait for stillness, and times that are rounded up. */
const SLACK = 10;
/** A fifth of the longest `detached-ttl`. */
const READ_WITHIN = 180;
const FAR_FUTURE = '2099-01-01T00:00:00Z';
const MARKS = ['terms', 'expires', 'last-used', 'last-session', 'life', 'last-deploy'];
const CEILING_TEXT = Object.entries(CEILINGS)
  .map(([key, most]) => `${key}=${most}s`)
  .join();

const one = (...choices) => fc.constantFrom(...choices);
const step = (weight, name, fields = {}) => ({
  weight,
  arbitrary: fc.record({ do: fc.constant(name), ...fields }, { noNullPrototype: true }),
});
const [target, span] = [fc.nat(3), one('20s', '120s', '900s')];
const spanOrNone = fc.option(span, { freq: 4 });

/** Between them they have every lifetime. `replica` has a `ttl` that lies dormant until it is orphaned. */
export const SORTS = ['plain', 'ttl', 'idle', 'scratch', 'shell', 'made', 'replica', 'finished', 'job'];
const birth = fc.record({ sort: one(...SORTS), span }, { noNullPrototype: true });

export const runs = fc.record(
  {
    ceilings: fc.boolean(),
    brake: one('off', '1'),
    births: fc.array(birth, { minLength: 1, maxLength: 4 }),
    steps: fc.array(
      fc.oneof(
        step(10, 'wait', { seconds: one(1, 10, 30, 50, 100) }),
        step(4, 'set', { target, key: one('ttl', 'idle-ttl', 'scratch-ttl', 'detached-ttl'), text: spanOrNone }),
        step(3, 'set', { target, key: one('keep-until'), text: one('forever', null) }),
        step(1, 'set', { target, key: one('ignore'), text: one('true', null) }),
        step(1, 'set', { target, key: one('expiry-notice'), text: one('20s', '9000s') }),
        step(3, 'configure', { key: one('default-ttl', 'scratch-ttl', 'detached-ttl'), text: spanOrNone }),
        step(1, 'configure', { key: one('ceilings'), text: one(CEILING_TEXT) }),
        step(1, 'configure', { key: one('expiry-notice'), text: one('30s') }),
        step(2, 'label', { target, isScratch: fc.boolean() }),
        step(2, 'move', { target }),
        step(3, 'tamper', { target, how: one('strip', 'forge', 'renew'), mark: one(...MARKS) }),
        step(1, 'tamper', { target, how: one('replay', 'borrow', 'untrack'), mark: one('terms') }),
        step(2, 'trip', { target }),
        step(3, 'stop', { losesLease: one(false, false, false, true) }),
        step(4, 'start'),
        step(3, 'restartTampering', { how: one('strip', 'forge'), times: one(1, 8) }),
      ),
      { maxLength: 25, size: 'max' },
    ),
  },
  { noNullPrototype: true },
);

/** Gives the `findings`, and the `reasons` for which objects were deleted. */
export function play(build, { ceilings, brake, births, steps }) {
  return inVirtualTime(async (pass, t) => {
    const cluster = memoryCluster();
    const now = () => Date.now() / 1000;
    const stamp = () => new Date(Math.floor(now()) * 1000).toISOString();
    const kubelets = kubeletsOf(cluster);
    const subjects = [];
    const findings = [];
    const settings = { brake, 'expiry-notice': '60s', 'finished-ttl': '900s', 'job-ttl': '900s' };
    if (ceilings) settings.ceilings = CEILING_TEXT;
    const metadataOf = (name, more) => ({ name, creationTimestamp: stamp(), ...more });
    const labels = ours({ mode: 'enforce' });
    const namespace = cluster.put({
      kind: 'Namespace',
      metadata: metadataOf('team', { labels, annotations: ours(settings) }),
    });
    let [leader, lastLeader, upSince, hurriedAt, deploys] = [undefined, undefined, 0, 0, 0];

    const living = () => subjects.filter(({ object }) => cluster.get(object.kind, object.metadata));
    const termsOf = ({ own, isScratch, isOwned }) => ({
      own: { ...own },
      namespace: { ...settings },
      isScratch,
      isOwned,
    });
    const edit = ({ object }, metadata, manager) => cluster.edit(object, { metadata }, manager);
    const metadataNow = ({ object }) => cluster.get(object.kind, object.metadata).metadata;
    const setClock = (subject, clock, lag = 0) => {
      subject.earliest[clock] = Math.floor(now());
      subject.latest[clock] = Math.ceil(now()) + lag;
    };

    function create({ sort, span }) {
      const name = `${sort}-${subjects.length}`;
      const key = { ttl: 'ttl', replica: 'ttl', idle: 'idle-ttl', scratch: 'scratch-ttl', shell: 'detached-ttl' }[sort];
      const own = key ? { [key]: span } : {};
      const [isScratch, isOwned] = [sort === 'scratch' || sort === 'shell', sort === 'replica'];
      const madeBy = sort === 'made' && { 'made-by': `pod/${name}-by uid=${name} creations-ttl=60s at=${stamp()}` };
      const metadata = metadataOf(name, {
        namespace: 'team',
        labels: isScratch ? ours({ scratch: 'run' }) : {},
        annotations: ours({ ...own, ...madeBy }),
        ownerReferences: isOwned
          ? [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name, uid: name, controller: true }]
          : [],
        managedFields: [{ manager: 'test', time: stamp() }],
      });
      const ended = [{ type: 'Complete', status: 'True', lastTransitionTime: stamp() }];
      const containerStatuses = [{ state: { terminated: { finishedAt: stamp() } } }];
      const status =
        { job: { conditions: ended }, finished: { phase: 'Succeeded', containerStatuses } }[sort] ?? justStarted();
      const spec = { nodeName: name, containers: [{ stdin: sort === 'shell', image: '0' }] };
      cluster.put({ kind: 'Node', metadata: { name }, status: { conditions: [{ type: 'Ready', status: 'True' }] } });
      const creator = madeBy && {
        kind: 'Pod',
        metadata: metadataOf(`${name}-by`, { namespace: 'team', uid: name, annotations: ours({ ignore: 'true' }) }),
        spec,
        status,
      };
      if (creator) cluster.put(creator);
      const object = cluster.put({ kind: sort === 'job' ? 'Job' : 'Pod', metadata, spec, status });
      const subject = {
        sort,
        object,
        creator,
        own,
        isScratch,
        isOwned,
        createdAt: Math.floor(now()),
        leave: kubelets.of(name).openSession(),
        isAttached: true,
      };
      if (sort === 'shell') connect(subject);
      subjects.push(Object.assign(subject, { earliest: {}, latest: {}, notices: [], pastCeiling: {}, marks: [] }));
      for (const clock of ['deployedAt', 'usedAt']) setClock(subject, clock);
      return subject;
    }

    /** As a replica records it. */
    function connect({ object }, key = 'key') {
      const session = { at: Math.ceil(now()) * 1000, pod: object.metadata.name };
      const mark = signedMark(object.metadata, 'kube-tether.io/last-session', session, key);
      edit({ object }, { annotations: ours({ 'last-used': stamp(), 'last-session': mark }) }, 'kube-tether');
    }

    function deploy(subject, annotations = {}) {
      const [client, ...others] = metadataNow(subject).managedFields;
      const metadata = { annotations, managedFields: client ? [{ ...client, time: stamp() }, ...others] : [] };
      const containers = [{ stdin: subject.sort === 'shell', image: `${++deploys}` }];
      cluster.edit(subject.object, { metadata, spec: { containers } });
      if (subject.own['idle-ttl']) setClock(subject, 'deployedAt');
      subject.wasDeployedUnseen ||= !leader;
    }

    function tamper(subject, how, mark) {
      const text = metadataNow(subject).annotations[`kube-tether.io/${mark}`];
      const write = (value, manager = 'kube-tether') =>
        edit(subject, { annotations: ours({ [mark]: value ?? null }) }, manager);
      subject.renews ||= how === 'renew';
      if (how === 'renew' || mark === 'last-session') subject.falseClockAt ??= now();
      if (how === 'strip') write(null);
      if (how === 'forge') write(mark === 'terms' ? forged(text, subject.marks.length) : FAR_FUTURE);
      // As `rollout undo` does.
      if (how === 'replay' && subject.marks[0] !== text) write(subject.marks[0], 'kubectl-rollout');
      if (how === 'borrow') write(subjects.find((other) => other !== subject)?.marks[0]);
      if (how !== 'untrack') return;
      edit(subject, { managedFields: [] });
      subject.isUntracked = true;
    }

    const actions = {
      wait: ({ seconds }) => wait(seconds),
      set({ key, text }, subject) {
        Object.assign(subject.own, { [key]: text ?? undefined });
        deploy(subject, ours({ [key]: text }));
      },
      configure({ key, text }) {
        settings[key] = text ?? undefined;
        if (key === 'expiry-notice') hurriedAt = now();
        cluster.edit(namespace, { metadata: { annotations: ours({ [key]: text }) } });
      },
      label({ isScratch }, subject) {
        if (subject.sort === 'job') return;
        subject.isScratch = isScratch;
        edit(subject, { labels: ours({ scratch: isScratch ? 'run' : null }) });
      },
      /** Whatever moves its clock, or wakes its lifetime. */
      move(_, subject) {
        if (subject.isOwned) edit(Object.assign(subject, { isOwned: false }), { ownerReferences: [] });
        else if (subject.sort === 'shell' && subject.isAttached) {
          subject.isAttached = false;
          subject.leave();
          setClock(subject, 'detachedAt', READ_WITHIN);
        } else if (subject.creator) {
          cluster.remove(subject.creator);
          subject.creator = undefined;
          setClock(subject, 'creatorEndedAt');
        } else if (subject.sort === 'scratch' && leader) {
          connect(subject);
          setClock(subject, 'usedAt');
          if (subject.own['idle-ttl']) setClock(subject, 'deployedAt');
        } else deploy(subject);
      },
      tamper: ({ how, mark }, subject) => tamper(subject, how, mark),
      /** A tenant brings an end forward, to have it held, beside decoys whose ends lie far ahead. */
      async trip(_, subject) {
        for (const key of Object.keys(subject.own))
          if (key.endsWith('ttl')) actions.set({ key, text: '120s' }, subject);
        const decoys = [1, 2].map(() => create({ sort: 'plain' }));
        await wait(0);
        for (const decoy of living().filter((each) => decoys.includes(each)))
          actions.set({ key: 'ttl', text: '9000s' }, decoy);
      },
      stop({ losesLease }) {
        lastLeader = leader ? leader.stop() : lastLeader;
        leader = undefined;
        if (!losesLease) return;
        lastLeader = undefined;
        for (const subject of subjects) delete subject.pastCeiling.latest;
      },
      async start() {
        if (leader) return;
        leader = await lead(t, cluster, { build, kubelets: kubelets.read, lastLeader });
        upSince = now();
        for (const subject of subjects) {
          // A new leader counts these from its own first sight, and has not seen what passed a ceiling meanwhile.
          for (const clock of ['detachedAt', 'creatorEndedAt'])
            if (subject.latest[clock]) subject.latest[clock] = now() + 60;
          if (subject.wasDeployedUnseen || subject.isUntracked) subject.latest.deployedAt = now() + 1;
          subject.wasDeployedUnseen = false;
          if (subject.pastCeiling.latest > subject.seenAt) delete subject.pastCeiling.latest;
        }
      },
      async restartTampering({ how, times }) {
        for (let round = 0; round < times; round++) {
          actions.stop({});
          for (const subject of living()) tamper(subject, how, 'terms');
          await actions.start();
          await wait(25);
        }
      },
    };

    cluster.on(
      { verb: 'delete' },
      {
        after({ name }) {
          const subject = subjects.find(({ object }) => object.metadata.name === name);
          const why = whyEarly(subject, termsOf(subject), now());
          if (why) findings.push(`early: ${name} was deleted ${why}`);
        },
      },
    );

    async function wait(seconds) {
      for (let left = seconds + 0.1; left > 0; left -= 5) {
        // A tenant who forges a use again and again, with a key of their own.
        for (const subject of living()) if (subject.renews) connect(subject, 'guess');
        if (leader) for (const subject of living()) look(subject);
        await pass(Math.min(left, 5));
      }
    }

    function look(subject) {
      const terms = termsOf(subject);
      if (!subject.isScratch && !subject.isAttached) subject.latest.detachedAt = now() + READ_WITHIN;
      observe(Object.assign(subject, { seenAt: now() }), terms, now());
      const mark = metadataNow(subject).annotations['kube-tether.io/terms'];
      if (mark && !subject.marks.includes(mark)) subject.marks.push(mark);
      const limit = Math.max(subject.pastCeiling.latest + noticeLengthOf(terms).above, upSince, hurriedAt) + SLACK;
      if (now() < limit || subject.isReported || (subject.hasNewCeiling && brake !== 'off')) return;
      subject.isReported = true;
      findings.push(
        `late: ${subject.object.metadata.name} is ${Math.round(now() - boundOf(subject, terms, 'latest'))} s past its ceiling`,
      );
    }

    await actions.start();
    births.forEach(create);
    await wait(0);
    for (const each of steps) {
      const subject = living()[each.target % living().length];
      if (subject || each.target === undefined) await actions[each.do](each, subject);
      await wait(0);
    }
    await actions.start();
    await wait(400);
    return {
      findings,
      reasons: cluster.all('Event').flatMap(({ message }) => /was deleted .* Its (\S+) is/.exec(message)?.[1] ?? []),
    };
  });
}

/** In turn: as if its notice were long over, and as if the brake could hold it for ever. */
function forged(text = '', turn) {
  const [json, signature] = text.split(' ');
  const promised = JSON.parse(json || '{"terms":{}}');
  const lie = turn % 2 ? { notice: { from: 1, to: 1 } } : { change: { at: Date.now(), bound: null, terms: {} } };
  return `${JSON.stringify({ ...promised, ...lie })} ${signature}`;
}
