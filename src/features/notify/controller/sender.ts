import { unescape } from 'node:querystring';
import type { Dispatcher } from 'undici';
import { SECOND } from '../../../base/duration.js';
import { NAME } from '../../../model/names.js';

const PATIENCE_MS = 10 * SECOND;

/** Posts JSON. If that was not taken, it gives the problem as a clause, and any status. */
export type Send = (body: object, signal: AbortSignal) => Promise<{ problem: string; code?: number } | undefined>;

/** The address is a secret, and goes no further than this. An error's own message would name the host. */
export function senderTo(url: URL): Send {
  const account = unescape(`${url.username}:${url.password}`);
  const authorization = account === ':' ? undefined : `Basic ${Buffer.from(account).toString('base64')}`;
  let dispatcher: Dispatcher | undefined;

  return async (body, signal) => {
    const call = new AbortController();
    const giveUp = (): void => call.abort();
    const timer = setTimeout(giveUp, PATIENCE_MS);
    signal.addEventListener('abort', giveUp);
    try {
      // Only a service that has a receiver pays for loading it.
      const { EnvHttpProxyAgent, request } = await import('undici');
      const answer = await request(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', 'user-agent': NAME, authorization },
        body: JSON.stringify(body),
        dispatcher: (dispatcher ??= new EnvHttpProxyAgent()),
        signal: call.signal,
        reset: true,
      });
      answer.body.on('error', () => undefined).destroy();
      const code = answer.statusCode;
      return code < 300
        ? undefined
        : { problem: `it answered ${code}${code < 400 ? ', and no redirect is followed' : ''}`, code };
    } catch (error) {
      const { name, code = name } = error as NodeJS.ErrnoException;
      return {
        problem: call.signal.aborted
          ? `it did not answer within ${PATIENCE_MS / SECOND} s`
          : `it cannot be reached: ${code}`,
      };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  };
}
