import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { newCode } from '../../../src/licensing/codes/format.ts';
import { temporaryDirectory } from '../../support/cli.ts';
import { consoleInBrowser } from '../../support/console.ts';
import { openShop } from '../../support/licensing.ts';
import { startServer } from '../../support/server.ts';

async function importPage(t, javaScriptEnabled) {
  const server = await startServer(t);
  const shop = await openShop(server.admin);
  const page = await consoleInBrowser(t, server, {}, { javaScriptEnabled });
  await page.goto('/console/import');
  const path = join(temporaryDirectory(t), 'Old codes.csv');
  const picker = page.getByLabel('CSV file');
  return {
    ...server,
    ...shop,
    page,
    picker,
    path,
    choose(content) {
      writeFileSync(path, content);
      return picker.setInputFiles(path);
    },
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    see: (text) => page.getByText(text).waitFor(),
    countCodes: async () => (await server.database.sql('select count(*)::int from codes'))[0].count,
  };
}

t.test('a chosen file is rehearsed, and one more click imports it under a progress bar', async (t) => {
  const { page, database, choose, press, see, countCodes } = await importPage(t, true);
  const rows = Array.from({ length: 4100 }, (_, n) => `${newCode()};B-${n};"Zoë\r\nof ${n}"`);
  await choose(`\uFEFFOur codes;;\r\nCode;Order ID;Käufer\r\n${rows.join('\r\n')}\r\n`);
  await press('Dry run');
  await see('This was a dry run');
  t.match(await page.getByRole('main').innerText(), /Old codes\.csv\s+New codes\s+4,100.*Käufer/s);
  t.equal(await countCodes(), 0);

  const letGo = await database.hold(`insert into orders values ('B-4099'); delete from orders`);
  await press('Import');
  await page.locator('progress[value]').waitFor();
  t.ok(await page.getByRole('button', { name: 'Import' }).isDisabled());
  await letGo();
  await see('The file is imported.');
  t.equal(await countCodes(), 4100);
});

t.test('a file that is too large, has changed since it was chosen or has a bad line is explained', async (t) => {
  const { picker, path, choose, press, see, countCodes } = await importPage(t, true);
  await choose(Buffer.alloc(16 * 2 ** 20 + 1, 'a'));
  t.match(await picker.evaluate((input) => input.validationMessage), '16 MiB at most');
  await choose('code\nSHORT\n');
  await press('Dry run');
  await see(/Line 2: the code has fewer.*“Allow guessable codes”/);

  await choose(`code\n${newCode()}\n`);
  await press('Dry run');
  await see('This was a dry run');
  writeFileSync(path, `code\n${newCode()}\n${newCode()}\n`);
  utimesSync(path, 1, 1);
  await press('Import');
  await see('Choose it again');
  t.equal(await countCodes(), 0);
});

t.test('with no script, the form still takes a file, and refuses one that is not UTF-8', async (t) => {
  const { page, choose, press, see, countCodes } = await importPage(t, false);
  const file = `Schlüssel\n${newCode()}\n`;
  await page.getByLabel('Heading of the codes').fill('Schlüssel');
  await choose(Buffer.from(file, 'latin1'));
  await press('Import');
  await see('The file is not UTF-8 text');
  await choose(file);
  await press('Import');
  await see('The file is imported.');
  t.equal(await countCodes(), 1);
});

t.test('of several products none is chosen unasked, and the report names the one that was', async (t) => {
  const { page, admin, application_id, choose, press, see } = await importPage(t, false);
  await admin.post('/admin/products', { application_id, name: 'Darkroom Lite', auth_type: 'device', duration_days: 0 });
  await page.reload();
  t.equal(await page.getByLabel('Product').inputValue(), '');
  await page.getByLabel('Product').selectOption({ label: 'Darkroom Pro' });
  await choose(`code\n${newCode()}\n`);
  await press('Dry run');
  await see('This was a dry run');
  t.match(await page.locator('.facts').innerText(), /Product\s+Darkroom Pro/);
});
