/** Drives each form through a double click, a reload, Back and a stale second tab. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { SECTIONS } from '../../src/console/sections.ts';
import { CLI_CLIENT_ID } from '../../src/identity/oauth/protocol.ts';
import { INVENTORY, openBedLab } from '../beds/bed-lab.ts';
import { PAGES } from '../support/action-table.ts';
import { newUser } from '../support/api.ts';
import { openPage } from '../support/browser.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { consoleInBrowser } from '../support/console.ts';
import { startExecutor } from '../support/executor.ts';
import { PASSWORD } from '../support/form-browser.ts';
import { openShop } from '../support/licensing.ts';
import { declareProvider } from '../support/provider.ts';
import { startSmtp } from '../support/smtp.ts';

// With no workers, a job stays queued and a delivery pending.
const lab = await openBedLab(t, `${INVENTORY}  spare: { devices: { dut: {} } }\n`, {
  workers: false,
  env: (await startSmtp(t)).env,
});
const { server, admin, database } = lab;
await database.stopClock();
const me = await newUser(admin, 'me', 'admin', ['reservations']);
const world = {
  ...lab,
  me: { ...me, bed: (action, body) => me.post(`/beds/${action}`, body) },
  shop: await openShop(admin, { duration_days: 30, max_borrow_seconds: 86_400 }),
  executor: await startExecutor(t, admin, { prefix: 'bed/' }),
  provider: await declareProvider(t, server),
};
const staffTab = await consoleInBrowser(t, server, me);
const resolve = (given) => (typeof given === 'function' ? given(world) : given);

/** It runs in the page, as `readOutcome` does. The first form that fits is filled in, and its dialog opened. */
function fillForm({ action, about, fields }) {
  const fits = (form) =>
    !action ||
    (form.querySelector(`[name=action][value=${action}]`) && (form.elements.subject?.value ?? '').includes(about));
  const form = [...document.querySelectorAll('main form[method=post]')].find(fits);
  if (!form) throw new Error(`No form offers ${action}: ${document.querySelector('main').textContent}`);
  const entries = () => [...new FormData(form)].filter(([, value]) => typeof value === 'string');
  const untouched = entries();
  for (const [name, value] of Object.entries(fields)) {
    const field = form.elements.namedItem(name);
    field[field.type === 'checkbox' ? 'checked' : 'value'] = value;
  }
  form.closest('dialog')?.showPopover();
  const button = form.querySelector(`button[value=${action ?? 'allow'}]`) ?? form.querySelector('button');
  button.scrollIntoView({ block: 'center' });
  const { x, y, width, height } = button.getBoundingClientRect();
  return {
    untouched,
    filled: entries(),
    address: form.getAttribute('action'),
    centre: [x + width / 2, y + height / 2],
  };
}

function readOutcome() {
  const text = (selector) => document.querySelector(selector)?.textContent;
  return {
    title: text('h1'),
    notice: text('[role=status]'),
    problem: text('[role=alert]:not([hidden])'),
    secret: text('[data-once] pre'),
  };
}

/** The server answers neither click before the browser has sent both. */
async function doubleClick(tab, [x, y]) {
  const letGo = await database.hold('lock table form_records');
  const loaded = tab.waitForEvent('load');
  const clicks = [];
  for (const _ of [1, 2]) {
    const sent = tab.waitForRequest((request) => request.method() === 'POST', { timeout: 10_000 });
    clicks.push(tab.mouse.click(x, y));
    await sent.catch((error) => letGo().then(() => Promise.reject(error)));
  }
  await letGo();
  await Promise.all([loaded, ...clicks]);
  return tab.evaluate(readOutcome);
}

/** As a tab that was opened at the same time would send it. */
function sendStale(tab, { address }, entries) {
  const form = { ...Object.fromEntries(entries), form_id: 'another showing' };
  return tab.request.post(address, { form, maxRedirects: 0 });
}

async function drive(t, tab, address, action, row, runs) {
  await row.before?.(world);
  await tab.goto(address);
  if (row.file) {
    const [name, content] = row.file;
    const path = join(temporaryDirectory(t), name);
    writeFileSync(path, content);
    await tab.locator('[type=file]').setInputFiles(path);
  }
  const fields = (await resolve(row.fields)) ?? {};
  const form = await tab.evaluate(fillForm, { action, about: resolve(row.about) ?? '', fields });
  const first = await doubleClick(tab, form.centre);
  t.match(first, { notice: /\w/, problem: undefined }, 'a double click reports success');
  await tab.reload();
  t.strictSame(await tab.evaluate(readOutcome), { ...first, secret: undefined }, 'so does a reload, less any secret');
  await tab.goBack();
  t.equal((await tab.evaluate(readOutcome)).secret, undefined, 'Back shows no secret');
  t.equal(runs.length, 1, 'it acted once');

  if (row.repeats) return;
  const stale = await sendStale(tab, form, row.edits ? form.untouched : form.filled);
  if (!row.edits) return t.same([stale.status() >= 400, runs.length], [true, 1], 'a stale form is refused');
  await tab.reload();
  const { untouched } = await tab.evaluate(fillForm, { action, about: '', fields: {} });
  t.has(Object.fromEntries(untouched), fields, 'a stale form undoes nothing');
}

const routes = SECTIONS.flatMap((section) => section.routes);

for (const [path, { open = () => '', ...rows }] of Object.entries(PAGES)) {
  const addressFor = (made) => (path.includes(':') ? path.replace(/:\w+/, made) : path + made);
  t.test(path, async (t) => {
    const shared = await open(world);
    for (const [action, row] of Object.entries(rows)) {
      await t.test(action, async (t) => {
        const spied = routes.find((route) => route.path === path).actions[action];
        const { run } = spied;
        const runs = [];
        spied.run = (page) => runs.push(page) && run(page);
        t.teardown(() => Object.assign(spied, { run }));
        await drive(t, staffTab, addressFor((await row.open?.(world)) ?? shared), action, row, runs);
      });
    }
  });
}

t.test('the forms that sign a browser in, or change its sign-in, also survive a double click', async (t) => {
  const { client_id, application_id } = world.shop;
  await admin.patch(`/admin/applications/${application_id}`, { allow_signup: true });
  const { user_id } = await admin.post('/admin/users', { name: 'linked', role: 'member' });
  const { url: link } = await admin.post(`/admin/users/${user_id}/password-link`);
  const body = new URLSearchParams({ client_id: CLI_CLIENT_ID, scope: 'offline_access' });
  const login = await (await fetch(`${server.url}/oauth/device`, { method: 'POST', body })).json();
  const chosen = (password) => ({ password, repeated: password });
  const tab = await openPage(t, { baseURL: server.url });
  for (const [address, fields, title] of [
    [`/sign-up?client_id=${client_id}`, { name: 'newcomer', ...chosen(PASSWORD) }, 'Your account'],
    ['/password', { current: PASSWORD, ...chosen('another good password') }, 'Your account'],
    [link, chosen(PASSWORD), 'Your account'],
    ['/sign-out', {}, 'Sign in'],
    ['/sign-in', { name: 'linked', password: PASSWORD }, 'Your account'],
    [login.verification_uri_complete, {}, 'You are signed in'],
  ]) {
    await tab.goto(address);
    const { centre } = await tab.evaluate(fillForm, { fields });
    t.match(await doubleClick(tab, centre), { title, problem: undefined }, address);
  }
  const { sign_ins } = await admin.get(`/admin/sign-ins?user_id=${user_id}`);
  t.same(sign_ins.map(({ kind }) => kind).sort(), ['browser', 'cli']);
});
