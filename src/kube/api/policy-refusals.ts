import { MINUTE, SECOND } from '../../base/duration.js';
import { shorten } from '../../base/text.js';
import type { Bulletin } from '../../model/bulletin.js';
import { NAME } from '../../model/names.js';
import { metrics } from '../../telemetry/metrics.js';
import { ApiError } from './api-error.js';

const BY_OUR_POLICY = new RegExp(`ValidatingAdmissionPolicy '${NAME}' .*?denied request: (.*)`, 's');
/** The API server may hear of an opt-in a moment after we do. After that, only a person can change the answer. */
const WAIT_MS = { least: 2 * SECOND, most: 10 * MINUTE };
/** Each wait is this many times as long as writes to the object have been refused for. */
const GROWTH = 4;
/** Longer than any wait, so that a refusal which still stands is always reported. */
const REMEMBERED_FOR_MS = 15 * MINUTE;
const MOST_REMEMBERED = { objects: 10_000, writesToOne: 4 };

/** The policy that confines our own account has refused a write. */
export class PolicyRefusal extends ApiError {
  constructor(
    { code, status }: ApiError,
    /** Until then the same write is not sent. */
    readonly againInMs: number,
  ) {
    super(code, status);
  }
}

interface Write {
  readonly method: string;
  readonly path: string;
  readonly body?: string;
}

/** The writes to one object, with times by the monotonic clock. */
interface Refused {
  readonly firstAt: number;
  readonly lastAt: number;
  readonly writes: readonly { readonly body: string | undefined; readonly error: ApiError; readonly until: number }[];
}

/** Keeps whoever retries from sending a write again and again that our own policy has refused. */
export class PolicyRefusals {
  /** By method and path, oldest first. */
  readonly #refused = new Map<string, Refused>();
  #last: { readonly at: number; readonly namespace: string | undefined; readonly why: string } | undefined;
  /** Is told of each refusal that the API server gives. */
  listener: ((refusal: PolicyRefusal, namespace: string | undefined) => void) | undefined;

  /** Throws the earlier refusal of this very write, while its wait lasts. Another write, such as a release, may pass. */
  check({ method, path, body }: Write): void {
    const known = this.#refused.size > 0 ? this.#refused.get(`${method} ${path}`) : undefined;
    const same = known?.writes.findLast((each) => each.body === body);
    if (same && same.until > performance.now()) throw new PolicyRefusal(same.error, same.until - performance.now());
  }

  /** The error to throw for this answer. `now` is by the cluster's clock. */
  judge({ method, path, body }: Write, error: ApiError, now: number): ApiError {
    const why = BY_OUR_POLICY.exec(error.message)?.[1];
    if (why === undefined) return error;
    this.#forget();
    const [key, lastAt] = [`${method} ${path}`, performance.now()];
    const { firstAt = lastAt, writes: earlier = [] } = this.#refused.get(key) ?? {};
    const wait = Math.min(Math.max(GROWTH * (lastAt - firstAt), WAIT_MS.least), WAIT_MS.most);
    const writes = [...earlier, { body, error, until: lastAt + wait }].slice(-MOST_REMEMBERED.writesToOne);
    this.#refused.delete(key);
    this.#refused.set(key, { firstAt, lastAt, writes });
    const namespace = /\/namespaces\/([^/?]+)/.exec(path)?.[1];
    this.#last = { at: now, namespace, why: shorten(why, 300) };
    metrics.policyRefusals.inc();
    const refusal = new PolicyRefusal(error, wait);
    this.listener?.(refusal, namespace);
    return refusal;
  }

  /** A write that has passed after all is no longer reported. */
  passed({ method, path, body }: Write): void {
    const key = `${method} ${path}`;
    if (this.#refused.get(key)?.writes.every((each) => each.body === body)) this.#refused.delete(key);
  }

  report(): Pick<Bulletin, 'refused'> {
    this.#forget();
    return this.#last && this.#refused.size > 0 ? { refused: { ...this.#last, objects: this.#refused.size } } : {};
  }

  #forget(): void {
    for (const [key, { lastAt }] of this.#refused) {
      if (lastAt + REMEMBERED_FOR_MS > performance.now() && this.#refused.size < MOST_REMEMBERED.objects) return;
      this.#refused.delete(key);
    }
  }
}
