/** Calls over a real WebSocket, sharing no code with the product's client. */
import { once } from 'node:events';
import { WebSocket } from 'ws';

/** `api` gives the `url` and the `token`. A refused upgrade rejects, with the status in the message. */
export async function openStream(t, { url, token }, options = {}) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const socket = new WebSocket(`${url}/api/v1/stream`, { headers, ...options });
  t.teardown(() => socket.terminate());
  const waiting = new Map();
  socket.on('message', (data) => {
    const answer = JSON.parse(data);
    waiting.get(answer.id)?.shift()?.(answer);
  });
  const closed = new Promise((resolve) => socket.once('close', resolve));
  await once(socket, 'open');

  let lastId = 0;
  /** Sends text as it is, and resolves to the next answer that has this id. */
  function sendText(text, id) {
    socket.send(text);
    return new Promise((resolve) => waiting.set(id, [...(waiting.get(id) ?? []), resolve]));
  }
  return {
    socket,
    /** Resolves to the close code. */
    closed,
    sendText,
    /** Resolves to the envelope. `fields` may give the frame's `id` and `token`. */
    call(path, body?, fields = {}) {
      const frame = { id: ++lastId, path, body, ...fields };
      return sendText(JSON.stringify(frame), frame.id);
    },
    cancel: (id) => socket.send(JSON.stringify({ id, cancel: true })),
  };
}
