import { SECOND } from '../src/base/duration.js';
import { hasCode, isStale } from '../src/kube/api/api-error.js';
import type { Runtime } from '../src/kube/api/runtime.js';
import { watchObject } from '../src/kube/cache/watch-object.js';
import { WorkQueue } from '../src/kube/queue/work-queue.js';
import { SECRET_WITH_DATA } from '../src/model/kinds.js';
import { CERTIFICATE_SECRET, NAME, PREFIX } from '../src/model/names.js';
import type { RawObject } from '../src/model/raw.js';
import { type Certificate, issue } from './issue.js';
import { nextStep, type Stored, unexpired } from './rotation.js';

const ROTATE = `${PREFIX}rotate`;
const LABELS = { 'app.kubernetes.io/name': NAME };
const START_ATTEMPTS = 5;

interface Secret extends RawObject {
  readonly data?: Record<string, string>;
}

export interface SecretOptions {
  readonly namespace: string;
  readonly host: string;
  readonly validityMs: number;
  readonly serve: (certificate: Certificate) => void;
  readonly isTrusted: (caBundle: string) => Promise<boolean>;
}

/**
 * The Secret is the one source of truth. Any replica may take the next step, by compare-and-swap, and each serves only
 * what it has read back, so all agree.
 */
export class CertificateSecret {
  readonly #runtime: Runtime;
  readonly #options: SecretOptions;
  readonly #at: { namespace: string; name: string };
  #trusted: { version: string | undefined; since: number } | undefined;

  constructor(runtime: Runtime, options: SecretOptions) {
    this.#runtime = runtime;
    this.#options = options;
    this.#at = { namespace: options.namespace, name: CERTIFICATE_SECRET };
  }

  /** Resolves once a certificate is being served. */
  async start(): Promise<void> {
    for (let attempt = 1; (await this.#reconcile()) === 0; attempt++) {
      if (attempt === START_ATTEMPTS) throw new Error(`something keeps changing the Secret ${CERTIFICATE_SECRET}`);
    }
    const queue = new WorkQueue({
      ...this.#runtime,
      name: 'certificate',
      concurrency: 1,
      handle: () => this.#reconcile(),
    });
    const lookAgain = (): void => queue.add('', CERTIFICATE_SECRET);
    watchObject(this.#runtime, SECRET_WITH_DATA, this.#at, lookAgain);
    // The queue's timer does not jump with the cluster's clock, and the certificate's dates do.
    this.#runtime.client.clock.onStep(lookAgain, this.#runtime.signal);
  }

  /** Resolves to the time until the next step: 0 after a write, whose result has yet to be read. */
  async #reconcile(): Promise<number> {
    const { client, log } = this.#runtime;
    const { host, validityMs, serve } = this.#options;
    const secret = await client.get<Secret>(SECRET_WITH_DATA, this.#at);
    const stored = secret && storedIn(secret);
    const now = client.clock.now();
    const next = nextStep(stored, host, now);

    if (next.step === 'replace') {
      log.info({ because: next.because }, 'issuing a certificate');
      const fresh = await issue(next.hosts, now, validityMs);
      return this.#write(secret, { ...fresh, ca: next.keepCa + fresh.ca });
    }
    const current = stored as Stored;
    serve(current);
    const wait =
      next.step === 'stage' ? next.at - now : await this.#untilTrustedFor(next.afterTrustedMs, secret, current);
    if (wait > 0) return wait;

    log.info({ step: next.step }, 'rotating the certificate');
    if (next.step !== 'stage') return this.#write(secret, next.result);
    const fresh = await issue(next.hosts, now, validityMs);
    return this.#write(secret, { ...current, ca: unexpired(current.ca, now) + fresh.ca }, fresh);
  }

  async #untilTrustedFor(milliseconds: number, secret: Secret | undefined, { ca }: Certificate): Promise<number> {
    const version = secret?.metadata?.resourceVersion;
    if (this.#trusted?.version !== version || !this.#trusted) {
      if (!(await this.#options.isTrusted(ca))) return SECOND;
      this.#trusted = { version, since: performance.now() };
    }
    return this.#trusted.since + milliseconds - performance.now();
  }

  async #write(secret: Secret | undefined, { ca, cert, key }: Certificate, next?: Certificate): Promise<0> {
    const { client } = this.#runtime;
    const encode = (text: string): string => Buffer.from(text).toString('base64');
    const data = { 'ca.crt': encode(ca), 'tls.crt': encode(cert), 'tls.key': encode(key) };
    const successor = { 'next.crt': next ? encode(next.cert) : null, 'next.key': next ? encode(next.key) : null };
    const metadata = { resourceVersion: secret?.metadata?.resourceVersion, annotations: { [ROTATE]: null } };
    try {
      if (secret)
        await client.patch(SECRET_WITH_DATA, this.#at, 'merge', { metadata, data: { ...data, ...successor } });
      else await client.create(SECRET_WITH_DATA, { metadata: { ...this.#at, labels: LABELS }, data });
    } catch (error) {
      if (!isStale(error) || isNamespaceMissing(error)) throw error;
    }
    return 0;
  }
}

function isNamespaceMissing(error: unknown): boolean {
  return hasCode(error, 404) && error.status.details?.kind === 'namespaces';
}

function storedIn({ metadata, data = {} }: Secret): Stored {
  const text = (name: string): string => Buffer.from(data[name] ?? '', 'base64').toString();
  return {
    ca: text('ca.crt'),
    cert: text('tls.crt'),
    key: text('tls.key'),
    next: data['next.crt'] ? { cert: text('next.crt'), key: text('next.key') } : undefined,
    rotationRequested: metadata?.annotations?.[ROTATE] !== undefined,
  };
}
