import { formatAge, NEVER } from '../base/duration.js';
import { count, quote } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { limitOf } from '../features/brake/brake.js';
import { describePause, type Pause } from '../features/brake/pause.js';
import { describeCount } from '../features/scratch/kubelet-pages.js';
import type { Bulletin, Delivery, Leader } from '../model/bulletin.js';
import { pluralOf } from '../model/kinds.js';
import { LABELS, NAME } from '../model/names.js';
import type { KubeObject } from '../model/objects.js';
import { describeVoidIn, missingProfileOf } from '../model/profiles.js';
import type { Installation } from '../model/scope.js';
import { KEYS, SETTINGS } from '../model/settings.js';
import { describeRefused, type PolicyFacts, whyUnconfined } from './confinement.js';

/** Why a fact could not be read. */
export interface Unread {
  readonly unread: string;
}

export interface CertificateFacts {
  readonly validFrom: number;
  readonly validTo: number;
  /** The CA bundle of every webhook leads to it. */
  readonly trusted: boolean;
  /** The host that the API server calls, if the certificate does not name it. */
  readonly missingHost: string | undefined;
}

/** What was not looked at is undefined. */
export interface ServiceFacts {
  readonly namespace: string;
  readonly registration: { readonly missing: readonly string[]; readonly target: string | undefined } | Unread;
  /** `callError` is what the API server says of a call that fails. */
  readonly probe: { readonly denied: boolean; readonly callError?: string } | Unread;
  readonly endpoints?: { readonly ready: number; readonly total: number } | Unread;
  readonly url?: { readonly problem: string | undefined };
  readonly certificate?: CertificateFacts;
  readonly leader: Leader | Unread;
  readonly policy?: PolicyFacts | Unread;
  readonly pauses?: readonly Pause[];
  /** The Namespaces that have opted in. */
  readonly managed?: readonly KubeObject[];
}

export interface Check {
  readonly check: string;
  readonly result: 'ok' | 'warning' | 'failed' | 'unknown';
  readonly detail: string;
}

type Judged = [result: Check['result'], detail: string];

export function isLeading({ holder, expiresAt }: Leader, now: number): boolean {
  return holder !== undefined && expiresAt > now;
}

/** The service works if the API server reaches it and a leader acts. The other checks name the cause when not. */
export function diagnose(facts: ServiceFacts, now: number): { working: boolean | undefined; checks: Check[] } {
  const { flags = {}, bulletin = {} } = facts.leader as Partial<Leader>;
  const checks: Check[] = [];
  function add<T extends object>(check: string, fact: T | Unread | undefined, judge: (fact: T) => Judged): void {
    if (!fact) return;
    const [result, detail]: Judged = 'unread' in fact ? ['unknown', fact.unread] : judge(fact);
    checks.push({ check, result, detail });
  }

  add('registration', facts.registration, ({ missing, target = 'nowhere' }): Judged => {
    if (missing.length === 0) return ['ok', `reviews go to ${target}`];
    return ['failed', `there is no ${missing.join(' or ')} named ${NAME}; the service registers when it starts`];
  });
  add('endpoints', facts.endpoints, ({ ready, total }): Judged => {
    if (ready > 0) return ['ok', `${ready} of ${count(total, 'pod')} ready`];
    return ['failed', `service/${NAME} has no ready endpoints; see kubectl get pods -n ${facts.namespace}`];
  });
  add('url', facts.url, ({ problem }) =>
    problem ? ['failed', `it does not answer from here: ${problem}`] : ['ok', 'it answers from here'],
  );
  add('certificate', facts.certificate, (certificate) => judgeCertificate(certificate, now));
  const othersPass = checks.every(({ result }) => result === 'ok');
  add('webhook', facts.probe, ({ denied, callError }): Judged => {
    if (denied) return ['ok', 'the API server reaches it: a dry run with a bad mode label was denied'];
    const guess = othersPass ? "; look for a firewall or network policy in between, and at the API server's log" : '';
    return ['failed', `the API server does not reach it: ${callError ?? `a bad mode label got through${guess}`}`];
  });
  add('leader', facts.leader, (leader) => judgeLeader(leader, facts.namespace, now));
  const { account = `system:serviceaccount:${facts.namespace}:${NAME}`, refused } = bulletin;
  add('policy', facts.policy, (policy): Judged => {
    const why = whyUnconfined(policy, account);
    return why ? ['warning', `it is NOT in force: ${why}`] : ['ok', `it is in force, and confines ${account}`];
  });
  add('policy', refused, (each) => ['warning', describeRefused(each)]);
  for (const [resource, problem] of Object.entries(bulletin.unwatched ?? {})) {
    checks.push({ check: 'watches', result: 'failed', detail: `what needs ${resource} has stopped: ${problem}` });
  }
  checks.push(...kindChecks(bulletin), ...profileChecks(bulletin, facts.managed));
  for (const [node, sessions] of Object.entries(bulletin.kubelets ?? {})) {
    const effect = sessions.problem
      ? 'running scratch pods are kept, unless scratch-ttl or a ceiling on it is set'
      : 'detached-ttl is held up';
    const detail = `${effect}: ${describeCount(node, sessions)}`;
    checks.push({ check: 'sessions', result: sessions.problem === undefined ? 'ok' : 'warning', detail });
  }
  add('notify', bulletin.notify, (delivery) => judgeDelivery('--notify-url', delivery));
  add('alertmanager', bulletin.alertmanager, (delivery) => judgeDelivery('--alertmanager-url', delivery));
  const ignoring = describeIgnoreFlag(flags);
  if (ignoring) checks.push({ check: 'settings', result: 'warning', detail: ignoring });
  for (const pause of facts.pauses ?? []) {
    if (pause.until > now) checks.push({ check: 'pause', result: 'warning', detail: describePause(pause) });
  }
  if (bulletin.clusterBrake !== undefined) add('brake', bulletin, () => judgeBrake(flags, bulletin));
  if (flags.ceilings) checks.push({ check: 'ceilings', result: 'ok', detail: flags.ceilings });

  const resultOf = (name: string): Check['result'] | undefined => checks.find(({ check }) => check === name)?.result;
  if (checks.some(({ result }) => result === 'failed')) return { working: false, checks };
  return { working: resultOf('webhook') === 'ok' && resultOf('leader') === 'ok' ? true : undefined, checks };
}

function kindChecks({ kinds = [], unserved = {}, unwatched = {} }: Bulletin): Check[] {
  const check = 'kinds';
  const named = kinds.filter((each) => each.role !== 'dropped' && !(pluralOf(each) in unwatched));
  const names = named.map((each) => pluralOf(each) + (each.role === 'parent' ? ' (parent)' : ''));
  const dropped = kinds.filter(({ role }) => role === 'dropped').map(pluralOf);
  return [
    ...(names.length > 0 ? [{ check, result: 'ok', detail: names.join(', ') } as const] : []),
    ...Object.entries(unserved).map(([word, why]): Check => ({
      check,
      result: 'warning',
      detail: `${word} is not served, and waited for: ${why}`,
    })),
    ...dropped.map((name): Check => {
      const remedy = "add it to the chart's lifetimeKinds, which gives the service the right to take them off";
      const state = name in unwatched ? `may still have our finalizers: ${remedy}` : 'our finalizers are coming off';
      return { check, result: 'warning', detail: `${name} is no longer a parent kind, and ${state}` };
    }),
  ];
}

function profileChecks({ profiles = [] }: Bulletin, managed: readonly KubeObject[] = []): Check[] {
  const check = 'profiles';
  const known = profiles.map(({ name, names, mode }) => (mode ? `${name} (${mode} for ${names.join(', ')})` : name));
  const missing = [...new Set(managed.flatMap((each) => missingProfileOf(each) ?? []))].map((profile): Check => {
    const names = managed.filter((each) => missingProfileOf(each) === profile).map(({ name }) => name);
    const where = names.length > 5 ? `${names.slice(0, 5).join(', ')} and ${names.length - 5} more` : names.join(', ');
    const detail = `there is no profile ${quote(profile)}, so no lifetime ends anything in ${where}; put it back, or change the label ${LABELS.profile}`;
    return { check, result: 'warning', detail };
  });
  const inVain = describeVoidIn(profiles).map((detail): Check => ({ check, result: 'warning', detail }));
  return known.length > 0 ? [{ check, result: 'ok', detail: known.join(', ') }, ...inVain, ...missing] : missing;
}

function judgeDelivery(flag: string, { sentAt, failingSince, problem }: Delivery): Judged {
  const timeIn = (time: number | undefined): string => formatTime(Number(time) || 0);
  if (problem)
    return [
      'warning',
      `${flag} has taken no message since ${timeIn(failingSince)}, and nothing waits for it: ${problem}`,
    ];
  return ['ok', sentAt ? `${flag} last took a message at ${timeIn(sentAt)}` : `nothing has been sent to ${flag} yet`];
}

function judgeBrake(flags: Installation['flags'], { braked = {}, clusterBrake }: Bulletin): Judged {
  const held = Object.entries(braked).map(
    ([namespace, amount]) => `${count(amount, 'delete')} in ${namespace === '*' ? 'other namespaces' : namespace}`,
  );
  if (held.length > 0)
    return ['warning', `it holds ${held.join(', ')}; see tether plan, then correct the setting or run tether approve`];
  const [each, all] = [limitOf(undefined, { flags }), clusterBrake].map((most) => (most === NEVER ? 'off' : most));
  return ['ok', `${each} for a namespace, ${all} for the cluster; it holds nothing`];
}

export function describeIgnoreFlag({ ignore }: Installation['flags']): string | undefined {
  if (ignore === undefined || SETTINGS.ignore.parse(ignore).value === 'false') return undefined;
  return `--ignore=true turns everything off, except where a namespace or object sets ${KEYS.ignore}=false`;
}

function judgeCertificate({ validFrom, validTo, trusted, missingHost }: CertificateFacts, now: number): Judged {
  if (validTo <= now) return ['failed', `it expired at ${formatTime(validTo)}`];
  if (validFrom > now) return ['failed', `it is not valid until ${formatTime(validFrom)}`];
  if (!trusted) return ['failed', "CA mismatch: the registration's caBundle did not issue it"];
  if (missingHost) return ['failed', `it is not issued for ${missingHost}`];
  return ['ok', `trusted by the registration, and valid until ${formatTime(validTo)}`];
}

function judgeLeader(leader: Leader, namespace: string, now: number): Judged {
  const { holder, renewedAt } = leader;
  const effect = 'so no deadline is kept and deleted parents wait';
  if (!holder) return ['failed', `nobody holds lease/${NAME} in ${namespace}, ${effect}`];
  const renewal = `${holder} renewed the Lease ${formatAge(now - renewedAt)} ago`;
  return isLeading(leader, now) ? ['ok', renewal] : ['failed', `${renewal} and it has expired, ${effect}`];
}
