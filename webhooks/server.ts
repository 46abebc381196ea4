import type { Server } from 'node:https';
import type { Socket } from 'node:net';
import { fastify, type FastifyError, type FastifyInstance } from 'fastify';
import { isObjectName } from '../src/model/owner-name.js';
import { metrics } from '../src/telemetry/metrics.js';
import { dispatch } from './dispatch.js';
import { Budget, countValues, HttpError, LIMITS } from './limits.js';
import { type Answer, requestIn, responseTo, type ReviewRequest } from './review.js';
import { ROUTES } from './routes.js';
import type { Sources } from './rules/rule.js';
import { treatUnusedConnectionsAsIdle } from './unused-connections.js';

/** A review that follows the last one this closely was most likely waiting, and so are others. */
const BUSY_GAP_MS = 1;

export interface WebhookOptions extends Sources {
  /** Until then a review gets 503, and the API server applies the failure policy. */
  readonly isSynced: () => boolean;
  readonly connected: (namespace: string, podName: string) => void;
}

/** The TLS server that answers reviews. It has no certificate until `server.setSecureContext` gives it one. */
export function createWebhookServer(options: WebhookOptions): FastifyInstance<Server> {
  const app = fastify({
    https: { handshakeTimeout: LIMITS.slowMs, headersTimeout: LIMITS.slowMs, connectionsCheckingInterval: 1000 },
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: LIMITS.slowMs,
    keepAliveTimeout: LIMITS.idleMs,
    // For a caller that does not read its answer.
    connectionTimeout: LIMITS.idleMs,
    // While draining, a review that still arrives is better answered than refused.
    return503OnClosing: false,
  });
  app.server.maxConnections = LIMITS.connections;
  treatUnusedConnectionsAsIdle(app);
  limitBodies(app);
  const values = new Budget(LIMITS.values);
  app.setErrorHandler((error: FastifyError, request, reply) => {
    metrics.reviews.inc({ webhook: request.routeOptions.url?.slice(1) ?? 'none', result: 'invalid' });
    return reply.code(error.statusCode ?? 500).send({ message: error.message });
  });

  let lastJudgedAt = 0;
  function serve(webhook: string, judge: (request: ReviewRequest) => Answer | Promise<Answer>): void {
    const seconds = metrics.reviewSeconds.labels(webhook);
    app.post<{ Body?: Buffer }>(`/${webhook}`, ({ body = Buffer.alloc(0) }, reply) => {
      const startedAt = performance.now();
      const isBusy = startedAt - lastJudgedAt < BUSY_GAP_MS;
      values.take(countValues(body), reply.raw);
      const request = requestIn(parse(body));
      if (!request) throw new HttpError(400, 'the body is not an admission.k8s.io/v1 AdmissionReview with a request');
      if (!options.isSynced()) throw new HttpError(503, 'kube-tether is starting');

      const write = (response: string, answer: Answer): void => {
        reply.type('application/json; charset=utf-8').send(response);
        metrics.reviews.inc({ webhook, result: resultOf(answer) });
        seconds.observe((performance.now() - startedAt) / 1000);
      };
      const respond = (answer: Answer): void => {
        const response = responseTo(request, answer);
        // Answers that are written together, once every waiting request is read, wake the caller once and not each.
        if (isBusy) setImmediate(write, response, answer);
        else write(response, answer);
        lastJudgedAt = performance.now();
      };
      const answer = judge(request);
      if (answer instanceof Promise) answer.then(respond).catch((error: unknown) => reply.send(error));
      else respond(answer);
    });
  }

  for (const route of ROUTES) serve(route.name, (request) => dispatch(route, request, options));
  serve('connect', ({ operation, namespace, name, dryRun }) => {
    const named = typeof namespace === 'string' && typeof name === 'string' && isObjectName(name);
    if (operation === 'CONNECT' && named && !dryRun) options.connected(namespace, name);
    return {};
  });
  return app;
}

function resultOf({ failed, denial, patch }: Answer): string {
  return failed ? 'error' : denial ? 'denied' : patch?.length ? 'patched' : 'allowed';
}

function limitBodies(app: FastifyInstance<Server>): void {
  const largeBytes = new Budget(LIMITS.largeBodiesBytes);
  const busy = new WeakMap<Socket, object>();
  app.addHook('onRequest', ({ headers, socket }, reply, done) => {
    // The API server never pipelines, and one review a connection lets the limit on connections bound the work in
    // flight. A caller can have its answer, and ask again, before Node has seen that write finish.
    if (busy.has(socket)) throw new HttpError(429, 'one review at a time on each connection');
    busy.set(socket, reply);
    const bytes = Number(headers['content-length'] ?? LIMITS.bodyBytes);
    if (bytes > LIMITS.bodyBytes) throw new HttpError(413, `the review is larger than ${LIMITS.bodyBytes} bytes`);
    if (bytes > LIMITS.smallBodyBytes) largeBytes.take(bytes, reply.raw);
    done();
  });

  app.addHook('onSend', ({ socket }, reply, _, done) => {
    if (busy.get(socket) === reply) busy.delete(socket);
    done();
  });

  // A body stays bytes until its values have been counted.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
}

function parse(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    throw new HttpError(400, 'the body is not JSON');
  }
}
