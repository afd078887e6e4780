/** Drives each form through a double click, a reload, Back and a stale second tab. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { SECTIONS } from '../../src/console/sections.ts';
import { INVENTORY, openBedLab } from '../beds/bed-lab.ts';
import { PAGES } from '../support/action-table.ts';
import { newUser } from '../support/api.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { consoleInBrowser } from '../support/console.ts';
import { doubleClick, fillForm, readOutcome } from '../support/double-click.ts';
import { startExecutor } from '../support/executor.ts';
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
  const first = await doubleClick(tab, database, form.centre);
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
