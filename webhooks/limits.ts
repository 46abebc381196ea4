import type { ServerResponse } from 'node:http';

const MIB = 1024 * 1024;

/** Each is above what an API server sends: two objects of 3 MiB, nested at most 10,000 deep, within its own timeout. */
export const LIMITS = {
  bodyBytes: 16 * MIB,
  depth: 10_100,
  /** In one body, and in all that are being judged together. Two objects of 3 MiB reach it at six bytes a value. */
  values: 1_100_000,
  /** Bodies larger than `smallBodyBytes` share this much memory between them. */
  largeBodiesBytes: 64 * MIB,
  smallBodyBytes: 64 * 1024,
  connections: 2048,
  /** For the TLS handshake, and again for a whole request from its first byte. */
  slowMs: 10_000,
  /** The API server reuses a connection that has been idle for up to 90 s. */
  idleMs: 120_000,
} as const;

export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** An amount that the reviews in flight share. Each gives back what it took when it is answered or its caller goes. */
export class Budget {
  #free: number;

  constructor(amount: number) {
    this.#free = amount;
  }

  take(amount: number, response: ServerResponse): void {
    const { socket } = response.req;
    if (amount === 0 || response.closed || socket.destroyed) return;
    if (amount > this.#free) throw new HttpError(429, 'too many large reviews at once');
    this.#free -= amount;
    // A response that is still queued behind another does not hear of its connection closing.
    let held = amount;
    const giveBack = (): void => {
      this.#free += held;
      held = 0;
      socket.off('close', giveBack);
    };
    response.once('close', giveBack);
    socket.once('close', giveBack);
  }
}

const [QUOTE, BACKSLASH, COMMA, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\,{}[]');

/**
 * Parsed, a few megabytes of brackets or keys take hundreds, so they are counted first. A body that is too short to
 * pass either limit counts as nothing.
 */
export function countValues(json: Buffer): number {
  if (json.length <= LIMITS.depth) return 0;
  let depth = 0;
  let values = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === COMMA) values++;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) depth--;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      values++;
      if (++depth > LIMITS.depth) throw new HttpError(413, `the review is nested more than ${LIMITS.depth} deep`);
    }
  }
  if (values > LIMITS.values) throw new HttpError(413, `the review holds more than ${LIMITS.values} values`);
  return values;
}
