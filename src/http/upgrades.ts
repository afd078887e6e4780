/** Sends a request for the stream's WebSocket through the router, so that it is admitted and refused like any other. */
import { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

export const STREAM_URL = '/api/v1/stream';

/**
 * A server that listens for `upgrade` gets every such request there, with its body unread. Java's HTTP client offers
 * `Upgrade: h2c` with each call, which must stay an ordinary one. Node asks this property, and on Node 20 nothing else.
 */
export class UpgradableRequest extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    if (!this.offersUpgrade || this.method !== 'GET') return false;
    return this.url?.split('?', 1)[0] === STREAM_URL && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

function destroy(this: Socket): void {
  this.destroy();
}

export function routeUpgrades(app: FastifyInstance): void {
  app.server.on('upgrade', (request, _socket, head) => {
    const { socket } = request;
    socket.on('error', destroy);
    if (head.length > 0) socket.unshift(head);
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.once('finish', () => socket.destroySoon());
    try {
      response.assignSocket(socket);
    } catch {
      // The request was pipelined behind one that is still being answered.
      return void socket.destroy();
    }
    app.routing(request, response);
  });
}
