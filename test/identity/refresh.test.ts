import t from 'tap';
import { oauthClient, REDIRECT_URI } from '../support/form-browser.ts';
import { serverWithUser } from '../support/sign-in.ts';

const DAY = 86_400;
const REFUSED = { status: 400, error: 'invalid_grant' };

async function signedIn(t) {
  const server = await serverWithUser(t);
  const clock = await server.database.stopClock();
  return { ...server, clock, first: await server.client.signIn(server.user) };
}

t.test('an access token lasts 15 minutes, and a refresh gives new tokens', async (t) => {
  const { client, clock, first, works } = await signedIn(t);
  await clock.advance(899);
  t.ok(await works(first));
  await clock.advance(1);
  t.notOk(await works(first));
  const second = await client.refresh(first);
  t.ok(await works(second));
  t.not(second.refresh_token, first.refresh_token);
});

t.test('a refresh whose answer was lost can be repeated days later', async (t) => {
  const { client, clock, first, works } = await signedIn(t);
  await client.refresh(first);
  await clock.advance(3 * DAY);
  t.ok(await works(await client.refresh(first)));
});

t.test('windows that refresh at the same moment sign nobody out, whichever answer is kept', async (t) => {
  const { client, clock, first, works } = await signedIn(t);
  let kept = first;
  for (const winner of [0, 3, 1]) {
    const answers = await Promise.all([0, 1, 2, 3].map(() => client.refresh(kept)));
    t.same(await Promise.all(answers.map(works)), [true, true, true, true]);
    kept = answers[winner];
    await clock.advance(900);
  }
});

t.test('a token works for 30 s after a later one is first used, and then revokes its family', async (t) => {
  const { client, clock, first, works, user } = await signedIn(t);
  const elsewhere = await client.signIn(user);
  const second = await client.refresh(first);
  await client.refresh(second);
  await clock.advance(29);
  const latest = await client.refresh(second);
  t.match(await client.refresh(first), { status: 200 });
  await clock.advance(1);
  t.match(await client.refresh(first), REFUSED);
  t.notOk(await works(latest));
  t.match(await client.refresh(latest), REFUSED);
  t.ok(await works(elsewhere), 'another sign-in is another family');
});

t.test('a sign-in stays a few rows, and still knows its oldest token', async (t) => {
  const { client, clock, first, works, database } = await signedIn(t);
  let latest = first;
  for (let refreshes = 0; refreshes < 10; refreshes++) {
    await clock.advance(900);
    latest = await client.refresh(latest);
  }
  t.equal((await database.sql('table tokens')).length, 1);
  t.equal((await database.sql('table refresh_tokens')).length, 3);
  t.match(await client.refresh(first), REFUSED);
  t.notOk(await works(latest));
});

t.test('a sign-in lasts until it has gone unused for 180 days, and is then purged', async (t) => {
  const { client, clock, first, database, user, admin } = await signedIn(t);
  let latest = first;
  for (const _ of [1, 2]) {
    await clock.advance(180 * DAY - 1);
    latest = await client.refresh(latest);
    t.equal(latest.status, 200);
  }
  await clock.advance(180 * DAY);
  t.match(await client.refresh(latest), REFUSED);
  t.same((await admin.get('/admin/sign-ins')).sign_ins, []);
  await client.signIn(user);
  t.equal((await database.sql('table sign_ins')).length, 2, 'the new browser and the new application');
});

t.test('another application can neither use a refresh token nor revoke it', async (t) => {
  const { url, admin, client, first } = await signedIn(t);
  const { client_id } = await admin.post('/admin/applications', { name: 'Other', redirect_uris: [REDIRECT_URI] });
  const other = oauthClient(url, client_id);
  t.match(await other.refresh(first), REFUSED);
  await other.post('/oauth/revoke', { token: first.refresh_token });
  t.match(await client.refresh(first), { status: 200 });
});
