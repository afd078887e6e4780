/** How the CLI reaches its server through `HTTPS_PROXY`. A plain HTTP call goes direct, since a proxy would read its token. */

/** As with curl, the scheme may be left out. The value is never echoed, since it may hold a password. */
function readProxy(env: NodeJS.ProcessEnv): string | undefined {
  const text = env.https_proxy?.trim() || env.HTTPS_PROXY?.trim();
  if (!text) return undefined;
  const url = text.includes('://') ? text : `http://${text}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return url;
  throw new Error('HTTPS_PROXY must be the address of an HTTP proxy, such as http://proxy.example.com:3128.');
}

/** undici reads `NO_PROXY` itself. It is slow to load, so only a command that has a proxy waits for it. */
async function sendThrough(httpsProxy: string): Promise<void> {
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  setGlobalDispatcher(new EnvHttpProxyAgent({ httpsProxy, httpProxy: '' }));
}

let ready: Promise<void> | undefined;

/** The `fetch` for this server, if there is a proxy. An `Api` that is given one opens no WebSocket, which would go direct. */
export function proxiedFetch(url: string, env: NodeJS.ProcessEnv = process.env): typeof fetch | undefined {
  const proxy = url.startsWith('https:') && readProxy(env);
  if (!proxy) return undefined;
  return async (target, request) => {
    ready ??= sendThrough(proxy);
    await ready;
    return fetch(target, request);
  };
}
