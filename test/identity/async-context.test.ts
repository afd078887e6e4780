import Provider from 'oidc-provider';
import t from 'tap';
import { findProviderStorage } from '../../src/identity/oauth/async-context.ts';
import { startServer } from '../support/server.ts';

t.test("the provider's storage is found, and is disabled after an OAuth request", async (t) => {
  const storage = findProviderStorage();
  t.equal(
    storage.run('a request', () => Provider.ctx),
    'a request',
  );
  const disabled = t.capture(storage, 'disable', storage.disable);
  const { url } = await startServer(t);
  await (await fetch(`${url}/.well-known/openid-configuration`)).text();
  t.equal(disabled().length, 1);
});
