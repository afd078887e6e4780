import t from 'tap';
import { startServer } from '../support/server.ts';

t.test("the list of deliveries pages through every endpoint's, the newest first", async (t) => {
  const { admin, url } = await startServer(t, { workers: false });
  for (const name of ['a', 'b', 'gone']) await admin.post('/admin/webhooks', { name, url });
  const expected = [];
  for (const name of ['a', 'a', 'gone', 'b', 'a', 'b', 'b', 'b']) {
    const { delivery_id } = await admin.post(`/admin/webhooks/${name}/ping`);
    if (name !== 'gone') expected.unshift(delivery_id);
  }
  await admin.delete('/admin/webhooks/gone');
  for (const limit of [1, 3, 4, 7]) {
    const ids = [];
    for (let cursor = ''; cursor !== null; ) {
      const page = await admin.get(`/admin/deliveries?limit=${limit}${cursor && `&cursor=${cursor}`}`);
      ids.push(...page.deliveries.map(({ delivery_id }) => delivery_id));
      cursor = page.next_cursor;
    }
    t.same(ids, expected);
  }
});
