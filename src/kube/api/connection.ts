import type { Agent, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { urlToHttpOptions } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { NAME } from '../../model/names.js';
import { metrics } from '../../telemetry/metrics.js';
import { ApiError, NotSent, type Status } from './api-error.js';
import { ClusterClock } from './cluster-clock.js';
import { exchange } from './exchange.js';
import type { Credentials } from './kubeconfig.js';
import { OpenWatches } from './open-watches.js';
import { PolicyRefusals } from './policy-refusals.js';
import { Throttle } from './throttle.js';

const CREDENTIALS_MAX_AGE_MS = 30_000;
const SILENCE_MS = 20_000;
/** How long a guarded write may spend on credentials and connecting. */
const WRITE_LEAVES_WITHIN_MS = 5000;

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** How long the server may say nothing before the connection counts as dead. */
  readonly silenceMs?: number;
  /** Sent even while we back off after a 429: someone's request, or the leader's Lease, waits on it. */
  readonly urgent?: boolean;
}

export interface Call extends CallOptions {
  readonly method: string;
  readonly path: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string;
  readonly isWatch?: boolean;
  /** Throws to stop the request just before it leaves. Such a request never waits: it throws NotSent instead. */
  readonly guard?: () => void;
}

type PooledOptions = RequestOptions & { agent: Agent };

/** Authenticated HTTP to the API server, over connections that are kept alive. */
export class Connection {
  readonly clock = new ClusterClock();
  readonly refusals = new PolicyRefusals();
  readonly #loadCredentials: () => Credentials;
  readonly #server: URL;
  readonly #throttle = new Throttle();
  readonly #watches = new OpenWatches();
  #credentials: Credentials;
  #pool: PooledOptions | undefined;
  #options: Promise<PooledOptions> | undefined;
  #optionsExpireAt = 0;
  #unauthorized = false;

  constructor(loadCredentials: () => Credentials) {
    this.#loadCredentials = loadCredentials;
    this.#credentials = loadCredentials();
    this.#server = new URL(this.#credentials.server);
  }

  get credentials(): Credentials {
    return this.#credentials;
  }

  requestOptions(): Promise<RequestOptions> {
    return this.#currentOptions();
  }

  /** Resolves to the body of a 2xx answer, as a stream; throws ApiError for any other. */
  async open(call: Call): Promise<IncomingMessage> {
    const calledAt = performance.now();
    this.refusals.check(call);
    if (call.guard) this.#check(call, calledAt);
    else if (!call.urgent) await this.#throttle.wait(call.path, call.signal);
    const response = await this.#send(call, await this.#currentOptions(), calledAt);
    const code = response.statusCode ?? 0;
    metrics.apiRequests.inc({ method: call.method, code });
    if (code >= 200 && code < 300) {
      this.refusals.passed(call);
      return response;
    }

    if (code === 401) this.#unauthorized = true;
    this.#throttle.observe(call.path, code, response.headers['retry-after']);
    const error = new ApiError(code, statusIn(await text(response)), this.#throttle.remainingMs(call.path));
    throw this.refusals.judge(call, error, this.clock.now());
  }

  close(): void {
    this.#pool?.agent.destroy();
  }

  #check({ guard, method, path }: Call, calledAt: number): void {
    if (!guard) return;
    guard();
    const quietMs = this.#throttle.remainingMs(path);
    if (quietMs > 0) throw new NotSent('the API server has asked for a pause', quietMs);
    if (method !== 'GET' && performance.now() - calledAt > WRITE_LEAVES_WITHIN_MS) {
      throw new NotSent(`it could not leave within ${WRITE_LEAVES_WITHIN_MS / 1000} s`);
    }
  }

  #send(call: Call, pool: PooledOptions, calledAt: number): Promise<IncomingMessage> {
    const { method, signal, body, silenceMs: timeout = SILENCE_MS } = call;
    const headers: OutgoingHttpHeaders = { ...(pool.headers as OutgoingHttpHeaders), ...call.headers };
    if (body !== undefined) headers['content-length'] = Buffer.byteLength(body);
    const path = this.#server.pathname.replace(/\/$/, '') + call.path;
    const sentAt = performance.now();

    return exchange(
      { ...pool, method, path, headers, signal, timeout },
      {
        body,
        beforeSending: () => this.#check(call, calledAt),
        opened: (request) => {
          if (call.isWatch) this.#watches.add(request);
        },
        answered: (request, response) => {
          this.clock.observe(response.headers.date, performance.now() - sentAt);
          this.#watches.answered(request);
        },
        silent: () => {
          // Whatever silenced this connection has most likely silenced the idle ones too.
          for (const socket of Object.values(pool.agent.freeSockets).flat()) socket?.destroy();
          this.#watches.silent();
        },
      },
    );
  }

  #currentOptions(): Promise<PooledOptions> {
    if (!this.#options || this.#unauthorized || performance.now() > this.#optionsExpireAt) {
      this.#optionsExpireAt = performance.now() + CREDENTIALS_MAX_AGE_MS;
      this.#options = this.#refreshOptions();
      this.#options.catch(() => (this.#optionsExpireAt = 0));
    }
    return this.#options;
  }

  async #refreshOptions(): Promise<PooledOptions> {
    if (this.#unauthorized) {
      this.#unauthorized = false;
      this.#credentials = this.#loadCredentials();
    }
    const fresh = (await this.#credentials.requestOptions()) as PooledOptions;
    const tlsOf = (options?: RequestOptions): unknown => [options?.ca, options?.cert, options?.key];
    // client-node's agent knows the proxy, but would open a connection for each request.
    const agent =
      this.#pool && isDeepStrictEqual(tlsOf(fresh), tlsOf(this.#pool))
        ? this.#pool.agent
        : Object.assign(fresh.agent, { keepAlive: true });
    // A token file often ends in a newline, which no header may hold.
    const headers = Object.fromEntries(
      Object.entries((fresh.headers ?? {}) as OutgoingHttpHeaders).map(([name, value]) => [
        name,
        typeof value === 'string' ? value.trim() : value,
      ]),
    );
    const { protocol, hostname, port } = urlToHttpOptions(this.#server);
    this.#pool = { ...fresh, protocol, hostname, port, agent, headers: { ...headers, 'user-agent': NAME } };
    return this.#pool;
  }
}

function statusIn(body: string): Status {
  try {
    return { ...(JSON.parse(body) as Status) };
  } catch {
    return { message: body.trim().slice(0, 200) || undefined };
  }
}
