import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { LOOPBACK } from '#dist/sandbox/ports.js';

/** Takes posts on loopback for the length of test `t`. `answer(response)` may be replaced, and need not answer. */
export async function startReceiver(t) {
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    receiver.posts.push({ url, headers, body: await json(request) });
    receiver.answer(response);
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const receiver = {
    url: `http://${LOOPBACK}:${server.address().port}`,
    posts: [],
    answer: (response) => response.end('ok'),
    items: () => receiver.posts.flatMap(({ body }) => body.items),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  t.teardown(receiver.close);
  return receiver;
}
