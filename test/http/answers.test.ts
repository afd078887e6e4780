import t from 'tap';
import Type from 'typebox';
import { mountApi } from '../../src/http/api.ts';
import { operation } from '../../src/http/operation.ts';
import { Nullable } from '../../src/http/schemas.ts';
import { createServer } from '../../src/http/server.ts';
import { Shares } from '../../src/http/shares.ts';
import { createLog } from '../../src/runtime/log.ts';

const Named = Type.Object({ name: Type.String() });

/** The text of `data`, when an operation with this schema returns this value. */
async function sent(answer, value) {
  const app = createServer(createLog({ write() {} }), []);
  await mountApi(app, { shares: new Shares(async () => ({})), stopping: new AbortController().signal }, [
    operation({ route: 'GET /it', summary: 'It', scopes: [], answer, serve: async () => value }),
  ]);
  const { body } = await app.inject({ url: '/api/v1/it', headers: { authorization: 'Bearer any' } });
  await app.close();
  return /"data":(.*)}$/.exec(body)[1];
}

t.test('a field that the schema does not name is left out, however deep it lies', async (t) => {
  const row = Object.freeze({ name: 'a', password_hash: 'secret', constructor: 'secret' });
  const answer = Type.Object({
    rows: Type.Array(Named),
    one: Nullable(Named),
    byKey: Type.Record(Type.String(), Named),
  });
  t.equal(
    await sent(answer, { rows: [row], one: row, byKey: { k: row }, cursor: 'secret' }),
    '{"rows":[{"name":"a"}],"one":{"name":"a"},"byKey":{"k":{"name":"a"}}}',
  );
});

t.test("the other fields keep their order and their values, and users' JSON stays whole", async (t) => {
  const answer = Type.Object({
    one: Nullable(Named),
    result: Type.Unknown(),
    labels: Type.Record(Type.String(), Type.String()),
  });
  const json = '{"labels":{"__proto__":"a"},"result":[{"any":{"thing":1.5}}],"one":null}';
  t.equal(await sent(answer, JSON.parse(json)), json);
});
