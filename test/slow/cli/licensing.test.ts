import t from 'tap';
import { apiAs } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { device, openShop } from '../../support/licensing.ts';
import { ADMIN_TOKEN, startServer } from '../../support/server.ts';

async function terminal(t) {
  const server = await startServer(t);
  const env = { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: ADMIN_TOKEN };
  const run = (line, input?) => runCli(t, line.split(' '), env, input);
  async function text(line, input?) {
    const { code, stdout, stderr } = await run(line, input);
    if (code !== 0) throw new Error(`${line}: ${stderr}`);
    return stdout;
  }
  return { ...server, env, run, text, json: async (line) => JSON.parse(await text(`${line} --json`)) };
}

t.test('a vendor sets up, sells, revokes and refunds from the command line, by name', async (t) => {
  const { url, text, json } = await terminal(t);
  t.match(await text('application create Darkroom'), /^client_id +client_/m);
  t.has(await json('product create Pro --application Darkroom'), { auth_type: 'device', duration_days: 0 });
  t.has(await json('product update Pro --max-devices 2'), { max_devices: 2, duration_days: 0 });
  const [code, spare] = (await text('code issue --product Pro --count 2 --order A/1')).split('\n');
  await text('user create Buyer --password-stdin', 'a long password\n');
  const token = await json('token create --user buyer --application Darkroom --scopes license:read,license:activate');
  const customer = apiAs(url, token.access_token);
  const { authorization_id } = await customer.post('/authorizations/activate', { code });
  const laptop = device(customer, authorization_id);
  const lease = await laptop.acquire();

  const [heading, row] = (await text(`authorization list --code ${code}`)).split('\n');
  t.same(row.split(/ +/), [authorization_id, 'Buyer', 'active', '-', 'A/1', '1', lease.expires_at]);
  t.equal(heading.indexOf('STATUS'), row.indexOf('active'));
  t.has(await json(`authorization revoke ${authorization_id}`), { status: 'disabled' });
  t.has(await laptop.tryHeartbeat(lease), { error: 'authorization_inactive' });
  t.has(await json(`authorization restore ${authorization_id}`), { status: 'active' });
  t.has(await json('order refund A/1'), { voided_codes: [spare], refunded_authorizations: [authorization_id] });
  t.equal(await text(`token revoke ${token.token_id}`), 'Done.\n');
  t.has(await laptop.tryHeartbeat(lease), { status: 401 });
});

t.test('users and applications are changed, disabled and deleted', async (t) => {
  const { admin, text, json } = await terminal(t);
  const { customer } = await (await openShop(admin)).sell();
  await admin.patch(`/admin/users/${customer.user_id}`, { name: 'b\u202eob' });
  t.match(await text('user list'), 'b\\u202eob', 'no control character reaches the terminal');
  t.has(await json(`user update ${customer.user_id} --name bob --role member`), { name: 'bob', role: 'member' });
  t.has(await json('app update Darkroom --signup'), { allow_signup: true });
  t.has(await json('app disable Darkroom'), { disabled: true, allow_signup: true });
  await text('user delete bob');
  t.equal(await text('token list'), 'None.\n');
});

t.test('a long list says that it was cut, and --all pages through it', async (t) => {
  const { admin, run, json } = await terminal(t);
  await admin.post('/admin/codes', { product_id: (await openShop(admin)).product_id, count: 1001 });
  const { stdout, stderr } = await run('code list');
  t.match([stdout.trimEnd().split('\n').length, stderr], [101, /first 100.*--all/]);
  t.equal(new Set((await json('code list --all')).codes.map(({ code }) => code)).size, 1001);
});

t.test('a mistake gets a line that explains it, and no stack trace', async (t) => {
  const { admin, run, env, stop } = await terminal(t);
  await Promise.all([openShop(admin), openShop(admin)]);
  for (const [line, stderr] of Object.entries({
    'user show nobody': /^error: No user is named "nobody". See: leasehold user list\n$/,
    'app show Darkroom': /^error: Several applications .* app_\w+, app_\w+\n$/,
    'user create x --role boss': /^error: invalid_request: role must be one of customer, member, support, admin\n$/,
    'user disable admin': /^error: admin_protected: The built-in .*\n$/,
    'code issue --product Pro --count many': /^error: .*It must be a whole number/,
  })) {
    t.match(await run(line), { code: 1, stdout: /^$/, stderr }, line);
  }
  await stop();
  t.match(await run('user list'), { code: 1, stderr: `${env.LEASEHOLD_URL} could not be reached` });
});
