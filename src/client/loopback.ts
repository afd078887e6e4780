/** Where the browser returns to after sign-in (RFC 8252, section 7.3). */
import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';

export interface Loopback {
  /** With the port that is listened on. */
  readonly redirectUri: string;
  /** The address of the first request that carries the right `state`. Its page is sent by `close`. */
  readonly returned: Promise<URL>;
  close(message: string): void;
}

async function listen(server: Server, host: string, port: number): Promise<number> {
  await once(server.listen(port, host), 'listening');
  const address = server.address();
  return typeof address === 'object' && address ? address.port : port;
}

/** `message` is the client's own text, never the request's. */
function sendPage(response: ServerResponse, status: number, message: string, sent?: () => void): void {
  if (response.destroyed) sent?.();
  else if (sent) response.once('close', sent);
  response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-store' });
  response.end(`<!doctype html><html lang="en"><title>Sign-in</title><link rel="icon" href="data:,">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<main style="font: 1.25rem system-ui; margin: 30vh 1rem; text-align: center">${message}</main></html>`);
}

/** Tries the port of `registeredUri`, if it names one, and otherwise takes any that is free. */
export async function openLoopback(registeredUri: string, state: string): Promise<Loopback> {
  const redirect = new URL(registeredUri);
  const host = redirect.hostname.replace(/^\[|\]$/g, '');
  const server = createServer();
  redirect.port = `${await listen(server, host, Number(redirect.port)).catch(() => listen(server, host, 0))}`;

  let browser: ServerResponse | undefined;
  const returned = new Promise<URL>((resolve) => {
    server.on('request', ({ url: target = '' }, response) => {
      const url = URL.canParse(target, redirect.href) ? new URL(target, redirect) : undefined;
      // A tab left over from an earlier sign-in must not end this one.
      if (browser || url?.pathname !== redirect.pathname || url.searchParams.get('state') !== state) {
        return sendPage(response, 400, 'This is not the sign-in that the program is waiting for.');
      }
      browser = response;
      resolve(url);
    });
  });

  return {
    redirectUri: redirect.href,
    returned,
    close(message) {
      server.close();
      if (browser) sendPage(browser, 200, message, () => server.closeAllConnections());
      else server.closeAllConnections();
    },
  };
}
