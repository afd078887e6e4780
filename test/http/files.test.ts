import t from 'tap';
import Type from 'typebox';
import { mountApi } from '../../src/http/api.ts';
import { operation } from '../../src/http/operation.ts';
import { createServer } from '../../src/http/server.ts';
import { Shares } from '../../src/http/shares.ts';
import { createLog } from '../../src/runtime/log.ts';

t.test('a file reaches its operation as UTF-8 text, whatever its type is said to be', async (t) => {
  const app = createServer(createLog({ write() {} }), []);
  t.teardown(() => app.close());
  const echo = { route: 'PUT /file', summary: 'Echo', scopes: [], fileType: 'application/yaml' };
  await mountApi(app, { shares: new Shares(async () => ({})), stopping: new AbortController().signal }, [
    operation({ ...echo, body: Type.String(), answer: Type.String(), serve: async ({ body }) => body }),
  ]);
  const put = async (payload, type = 'application/yaml', authorization = 'Bearer any') => {
    const headers = { authorization, 'content-type': type };
    return (await app.inject({ method: 'PUT', url: '/api/v1/file', headers, payload })).json();
  };
  t.has(await put('\ufeffname: é'), { data: 'name: é' });
  t.has(await put('{"n": 1.0}', 'application/json'), { data: '{"n": 1.0}' });
  t.match(await put(Buffer.from('name: é', 'latin1')), { error: 'invalid_request', detail: /not UTF-8/ });
  t.has(await put('name: a', 'text/plain', ''), { error: 'invalid_token' });
});
