import type { Server } from 'node:https';
import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

type ErrorListener = (error: Error, socket: Socket) => void;

/**
 * The API server dials for a review, sends that over another connection that has come free, and keeps the new one for
 * later. Node takes it for a slow request, and a review that crosses its 408 fails. So it is treated as an idle one.
 */
export function treatUnusedConnectionsAsIdle(app: FastifyInstance<Server>): void {
  const { server } = app;
  const isUnused = (socket: Socket): boolean => socket.bytesRead === 0;

  const refusals = server.listeners('clientError') as ErrorListener[];
  server.removeAllListeners('clientError').on('clientError', (error: NodeJS.ErrnoException, socket: Socket) => {
    // Node times the request anew from its first byte.
    if (error.code === 'ERR_HTTP_REQUEST_TIMEOUT' && isUnused(socket)) return;
    for (const refuse of refusals) refuse(error, socket);
  });

  const open = new Set<Socket>();
  server.on('secureConnection', (socket) => open.add(socket.once('close', () => open.delete(socket))));
  app.addHook('preClose', (done) => {
    for (const socket of open) if (isUnused(socket)) socket.destroy();
    done();
  });
}
