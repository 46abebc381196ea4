import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import { NAME } from '#dist/src/model/names.js';
import { pod } from '../support/index.js';
import { ours } from '../support/policy-cases.js';
import { grant } from '../support/rights.js';
import { tether } from '../support/tether.js';
import { soon } from './traits.js';
import { all, last, PREFIX, PROFILE, SCRATCH, SHORT } from './record.js';

export const PAUSE_MAP = `${NAME}-pause`;
const KEPT_FOR_MS = 6000;
const SPDY = { connection: 'Upgrade', upgrade: 'SPDY/3.1', 'x-stream-protocol-version': 'v4.channel.k8s.io' };

/** What users and the platform team do about lifetimes in one namespace. The helpers are from user-steps.js. */
export function lifetimeSteps({ cluster, env }, namespace, record, { pick, below, now }) {
  const { clusters, users } = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const ca = Buffer.from(clusters[0].cluster['certificate-authority-data'], 'base64');
  const pods = `/api/v1/namespaces/${namespace.name}/pods`;
  const post = (path, token, headers) =>
    request(cluster.server + path, {
      method: 'POST',
      ca,
      agent: false,
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
  const annotate = ({ kind, name }, settings) =>
    namespace.patch(kind, name, { metadata: { annotations: ours(settings) } });
  const storePause = (text) =>
    cluster.patch('ConfigMap', PAUSE_MAP, { data: { [`namespace.${namespace.name}`]: text } }, { namespace: NAME });
  const own = { kind: 'Namespace', name: namespace.name };
  let granted;

  return {
    configure: ({ settings }) => annotate(own, settings),

    setProfile: ({ profile }) => namespace.patch(own.kind, own.name, { metadata: { labels: { [PROFILE]: profile } } }),

    annotate: ({ target, settings }) => annotate(pick(target), settings),

    /** As `kubectl annotate --all` does. */
    async setEveryTtl({ ms }) {
      const ttl = soon(now(), ms);
      const isTop = (life) => life.kind !== 'Namespace' && !life.goneAt && last(life).owners.length === 0;
      for (const life of all(record, isTop)) await annotate(life, { ttl });
    },

    labelScratch({ target }) {
      const metadata = { labels: { [SCRATCH]: 'run' }, annotations: ours({ 'scratch-ttl': SHORT.text }) };
      return namespace.patch(pick(target).kind, pick(target).name, { metadata });
    },

    keep({ target, on, forever }) {
      const holder = { object: pick(target), namespace: own, dependent: below(pick(target).uid).at(-1) }[on];
      const until = forever ? 'forever' : new Date(now() + KEPT_FOR_MS).toISOString();
      return holder && annotate(holder, { 'keep-until': until });
    },

    async unkeep() {
      for (const life of all(record, (each) => !each.goneAt && `${PREFIX}keep-until` in last(each).annotations)) {
        await annotate(life, { 'keep-until': null });
      }
    },

    // As `tether pause -n` stores it, without a process for each.
    async pauseService() {
      await storePause('{}');
      record.pauses.push({ from: Date.now() });
    },

    async resumeService() {
      const open = record.pauses.filter(({ to }) => !to);
      for (const pause of open) pause.to = Date.now();
      if (open.length > 0) await storePause(null);
    },

    async approve() {
      const from = Date.now();
      const { stdout } = await tether(['approve', '-n', namespace.name, '--yes', '-o', 'json'], env);
      for (const { object } of stdout ? JSON.parse(stdout).approved : []) {
        // The oracle names a custom kind without its group.
        record.approvals.push({ object: object.replace(/\.[^/]*\//, '/'), from, to: Date.now() });
      }
    },

    /** The pod creates another, with the token that its kubelet would mount. */
    async createFrom({ metadata: { name, uid } }) {
      const user = `system:serviceaccount:${namespace.name}:default`;
      await (granted ??= grant(cluster, user, [{ resources: ['pods'], verbs: ['create', 'delete'] }], namespace.name));
      const spec = { boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid } };
      const account = `/api/v1/namespaces/${namespace.name}/serviceaccounts/default/token`;
      const { status } = await cluster.client.call('POST', account, { spec });
      const create = post(`${pods}?fieldManager=test`, status.token, { 'content-type': 'application/json' });
      const [response] = await once(create.end(JSON.stringify(pod(`made-by-${name}`))), 'response');
      record.creators.set((await json(response)).metadata.uid, uid);
    },

    async attach() {
      const [shell] = all(record, (life) => !life.goneAt && last(life).stdin && last(life).phase === 'Running');
      if (!shell) return;
      const askedAt = Date.now();
      const attach = post(`${pods}/${shell.name}/attach?stdin=true&stdout=true`, users[0].user.token, SPDY).end();
      const [response, socket] = await Promise.race([once(attach, 'upgrade'), once(attach, 'response')]);
      if (!socket) return void response.destroy();
      const session = { run: shell.uid, node: last(shell).node, askedAt, openedAt: Date.now(), socket };
      socket.on('error', () => undefined).on('close', () => (session.closedAt ??= Date.now()));
      record.sessions.push(session);
    },

    detach() {
      for (const session of record.sessions) {
        session.closedAt ??= Date.now();
        session.socket.destroy();
      }
    },
  };
}
