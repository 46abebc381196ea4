import { Command, Option } from 'commander';
import { formatDuration, MINUTE, parseDuration } from '../../src/base/duration.js';
import { alternatives, parseRecord } from '../../src/base/text.js';
import { REVIEW_TIMEOUT_MS } from '../../src/model/admission.js';
import { DEFAULT_TUNING, MOST_ACTIONS_PER_MINUTE } from '../../src/model/bulletin.js';
import { type Entry, parseKindList } from '../../src/model/kind-lists.js';
import { KINDS } from '../../src/model/kinds.js';
import { NAME } from '../../src/model/names.js';
import { readProfiles } from '../../src/model/profile-values.js';
import { endsNamespaces, type Profile } from '../../src/model/profiles.js';
import type { Installation } from '../../src/model/scope.js';
import { BRAKE, type Form } from '../../src/model/setting-forms.js';
import { hasFlag, SETTING_KEYS, SETTINGS } from '../../src/model/settings.js';
import { checked, DURATION, NAMESPACE, readValue } from './options.js';

export interface ServeOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace: string;
  readonly url?: URL;
  readonly port?: number;
  readonly probePort: number;
  readonly bindAddress?: string;
  readonly certDir?: string;
  readonly certValidity: number;
  readonly reviewTimeout: number;
  readonly settle: number;
  readonly nodeQuarantine: number;
  readonly maxActionsPerMinute: number;
  readonly clusterBrake: number;
  readonly lifetimeKinds?: readonly string[];
  readonly parentKinds?: readonly string[];
  readonly profiles?: readonly Profile[];
  readonly kubeletCaFile?: string;
  readonly kubeletInsecureTls?: boolean;
  readonly notifyUrl?: URL;
  readonly alertmanagerUrl?: URL;
  readonly shutdownDelay?: number;
  readonly logLevel: string;
}

export const DEFAULT_PORT = 8443;
const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

function wholeNumber(least: number, most: number): Form<unknown> {
  return checked(`a whole number from ${least} to ${most}`, 'it is out of range or no whole number', (text) =>
    /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined,
  );
}

const text = checked('a value that is not empty', 'it is empty', (value) => value || undefined);
const boolean = checked('true or false', 'it is neither', (value) =>
  /^(true|false)$/i.test(value) ? value.toLowerCase() === 'true' : undefined,
);
const validity = checked('a duration of a minute or more, such as 90d', 'it is too short or no duration', (value) => {
  const milliseconds = parseDuration(value).value ?? 0;
  return milliseconds >= MINUTE ? milliseconds : undefined;
});
// The API server takes no other.
const timeout = checked('whole seconds from 1s to 30s', 'it is out of range or no such duration', (value) => {
  const milliseconds = parseDuration(value).value ?? 0;
  return milliseconds > 0 && milliseconds <= 30_000 && milliseconds % 1000 === 0 ? milliseconds : undefined;
});
const logLevel = checked(alternatives(LOG_LEVELS), 'it is not a level', (value) =>
  LOG_LEVELS.find((level) => level === value.toLowerCase().replace('warning', 'warn')),
);
const url = checked('https://HOST:PORT', 'it is not an https URL with nothing after the port', (value) => {
  const parsed = URL.canParse(value) ? new URL(value) : undefined;
  return parsed?.href === `https://${parsed?.host ?? ''}/` ? parsed : undefined;
});
const receiver: Form<unknown> = {
  ...checked('one URL that begins with https:// or http://', 'it is no such URL', (value) =>
    /^https?:\/\/\S+$/i.test(value) && URL.canParse(value) ? new URL(value) : undefined,
  ),
  isSecret: true,
};
const kindList = { parse: parseKindList, accepted: 'a list such as namespaces, secrets, rollouts.argoproj.io' };
const profiles: Form<unknown> = {
  accepted: 'JSON such as {"preview":{"settings":{"idle-ttl":"3d"}}}',
  parse(typed) {
    const values = parseRecord(typed.trim());
    return values ? { value: readProfiles(values, '--profiles') } : { problem: 'it is no JSON object' };
  },
};

const FLAGS: [flags: string, form: Form<unknown>, description: string, fallback?: string][] = [
  ['--kubeconfig <file>', text, 'the kubeconfig; otherwise found as kubectl finds it'],
  ['--context <name>', text, 'the kubeconfig context'],
  ['-n, --namespace <name>', NAMESPACE, "the service's own namespace", NAME],
  ['--url <url>', url, 'run outside the cluster: where the API server reaches this process'],
  ['--port <port>', wholeNumber(1, 65535), `the TLS port for reviews; unset, that of --url or else ${DEFAULT_PORT}`],
  ['--probe-port <port>', wholeNumber(0, 65535), 'the port for /healthz, /readyz and /metrics', '8080'],
  ['--bind-address <address>', text, 'where both ports listen; unset, a loopback host in --url or else everywhere'],
  ['--cert-dir <folder>', text, 'serve tls.crt, tls.key and ca.crt from here, and issue no certificate'],
  ['--cert-validity <duration>', validity, 'the life of an issued certificate; it is rotated after two thirds', '365d'],
  [
    '--review-timeout <duration>',
    timeout,
    'how long the API server waits for a review before it goes on without',
    formatDuration(REVIEW_TIMEOUT_MS),
  ],
  [
    '--settle <duration>',
    DURATION,
    'how long a teardown waits for creates in flight, where no controller signals',
    formatDuration(DEFAULT_TUNING.settleMs),
  ],
  [
    '--node-quarantine <duration>',
    DURATION,
    'how long a node must be missing before its pods are removed',
    formatDuration(DEFAULT_TUNING.nodeQuarantineMs),
  ],
  [
    '--max-actions-per-minute <count>',
    wholeNumber(1, MOST_ACTIONS_PER_MINUTE),
    'the limit on deletes, fails and reports that we start',
    String(DEFAULT_TUNING.maxActionsPerMinute),
  ],
  ['--cluster-brake <count>', BRAKE, 'as --brake, for the whole cluster', String(DEFAULT_TUNING.clusterBrake)],
  ['--lifetime-kinds <list>', kindList, 'other kinds that take a ttl and an owner, as kubectl names them'],
  ['--parent-kinds <list>', kindList, 'custom resources that also stay until their pods are gone'],
  ['--profiles <json>', profiles, 'named sets of settings for Namespaces, and the names that are given them'],
  ['--kubelet-ca-file <file>', text, "in a cluster, the CA of the kubelets' certificates; unset, the cluster's"],
  ['--kubelet-insecure-tls [boolean]', boolean, 'in a cluster, read kubelets whose certificate is not trusted'],
  [
    '--notify-url <url>',
    receiver,
    "where to post a digest of notices, sleeps and deletes, such as a chat tool's webhook",
  ],
  ['--alertmanager-url <url>', receiver, 'an Alertmanager that gets notices, sleeps and braked objects as alerts'],
  ['--shutdown-delay <duration>', DURATION, 'keep answering for this long after SIGTERM, while the Service drops us'],
  ['--log-level <level>', logLevel, alternatives(LOG_LEVELS), 'info'],
];

const DECIDING = ['node-quarantine', 'max-actions-per-minute', 'cluster-brake', 'lifetime-kinds', 'parent-kinds'];

/** Every flag, each with its TETHER_ variable. */
export function addServeOptions(command: Command): Command {
  for (const [flags, form, description, fallback] of FLAGS) {
    const option = optionOf(flags, description, form, (value) => value);
    const value = fallback && form.parse(fallback).value;
    const shown = [DURATION, validity, timeout].includes(form) ? formatDuration(Number(value)) : fallback;
    command.addOption(fallback ? option.default(value, shown) : option);
  }
  // Settings stay as typed, and unset unless given, so that a decision can say where its value came from.
  for (const key of SETTING_KEYS.filter(hasFlag)) {
    const { meaning, default: fallback } = SETTINGS[key];
    const description = fallback ? `${meaning} (default: ${fallback})` : meaning;
    const option = optionOf(`--${key} <value>`, description, SETTINGS[key], (_, typed) => typed);
    command.addOption(option.helpGroup('Defaults for the settings:'));
  }
  return command;
}

/** The flags that bear on what is done and when, for `plan`. They have no default there, and no variable. */
export function addDecidingOptions(command: Command): Command {
  for (const served of addServeOptions(new Command()).options) {
    if (!served.helpGroupHeading && !DECIDING.includes(served.name())) continue;
    const option = new Option(served.flags, served.description).helpGroup("In place of the installed server's:");
    command.addOption(Object.assign(option, { parseArg: served.parseArg }));
  }
  return command;
}

export function installationOf(options: Pick<ServeOptions, 'namespace' | 'profiles'>): Installation {
  const given = SETTING_KEYS.filter(hasFlag)
    .map((key) => [key, (options as unknown as Record<string, unknown>)[new Option(`--${key}`).attributeName()]])
    .filter(([, value]) => value !== undefined);
  const { namespace, profiles = [] } = options;
  return { namespace, flags: Object.fromEntries(given) as Installation['flags'], profiles };
}

/** A profile that gives a Namespace a lifetime names that kind. */
export function kindEntriesOf({ lifetimeKinds = [], parentKinds = [], profiles = [] }: Partial<ServeOptions>): Entry[] {
  const implied = profiles.some(endsNamespaces) ? [KINDS.Namespace.plural] : [];
  return [
    ...[...new Set([...lifetimeKinds, ...implied])].map((word): Entry => ({ word, role: 'lifetime' })),
    ...parentKinds.map((word): Entry => ({ word, role: 'parent' })),
  ];
}

function optionOf(
  flags: string,
  description: string,
  form: Form<unknown>,
  keep: (value: unknown, typed: string) => unknown,
): Option {
  const option = new Option(flags, description);
  const variable = `TETHER_${option.name().toUpperCase().replaceAll('-', '_')}`;
  return option.env(variable).argParser((typed: string, previous: unknown) => {
    const fromVariable = process.env[variable] === typed;
    // A variable that is set to nothing counts as unset, as in a manifest with a blank value.
    if (fromVariable && typed.trim() === '') return previous;
    const value = readValue(form, typed, fromVariable ? variable : `--${option.name()}`);
    // A list that is given twice adds up.
    return form === kindList && previous ? ([previous, value].flat() as unknown) : keep(value, typed);
  });
}
