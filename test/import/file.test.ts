import t from 'tap';
import { isRefusal } from '../../src/basics/refusals.ts';
import { checkCodes } from '../../src/licensing/import/checks.ts';
import { readEndCell } from '../../src/licensing/import/dates.ts';
import { readSheet } from '../../src/licensing/import/sheet.ts';

const [A, B] = ['K7QF-2MXD-9PLW', 'ZR4T-8HNB-3VCY'];

/** The codes and their orders, or the refusal's words. */
async function read(text, { allow_guessable = false, ...choice } = {}) {
  const sheet = await readSheet(text, choice);
  const codes = isRefusal(sheet) ? sheet : checkCodes(sheet, allow_guessable);
  return isRefusal(codes) ? codes.fields.detail : codes.map(({ code, order }) => [code, order]);
}

t.test('a file gives the same codes however it was saved', async (t) => {
  for (const text of [
    `code,order_id\n${A},1001\n${B},\n`,
    `sep=;\r\nOrder No.;License Key\r\n1001;${A}\r\n;${B}\r\n;\r\n`,
    `Codes,,\nExported today,,\n,,\n,Activation code,Order ID\n,${A},1001\n\n,${B}`,
    `"code"\t"order"\r"${A}"\t"1001"\r"${B}"\t""`,
    `code, order_id, note\n ${A} ,="1001", "two\r\nlines, and a ""quote"""\n${B},, a 27" screen`,
  ]) {
    t.same(
      await read(text),
      [
        [A, '1001'],
        [B, null],
      ],
      text,
    );
  }
  t.same(await read(`key,Schlüssel,Nr\nx,${A},7`, { code_column: 'schlüssel', order_column: 'Nr' }), [[A, '7']]);
});

t.test('a bad row is named by the line on which it begins', async (t) => {
  const above = `title\r\ncode,order_id,note\r\n${A},1,"two\r\nlines"\r\n\r\n`;
  for (const [row, cause] of [
    ['1.23457E+15', 'a spreadsheet has rewritten the code'],
    ['"1,23E+15"', 'a spreadsheet has rewritten the code'],
    [`${B},4.5E+17`, 'a spreadsheet has rewritten the order id'],
    [`${B},#N/A`, 'a spreadsheet has rewritten the order id'],
    ['12345678901234500000', 'a spreadsheet has rounded the code'],
    ['k7qf 2mxd–9plw', 'the code is that of line 3'],
    ['ABC-123,,"x\ny"', 'the code has fewer than 12 characters'],
    [' - ,2', 'it has no code'],
    [`${B};2`, 'the code holds a formula, a separator'],
    [`${B},2,3,4`, 'it has more cells'],
    [`${B},"2\nmore`, 'a quotation mark opens a cell'],
    [`${B},2,"27 monitor\nM3XP-7QLD-5WKA,3,"fine"`, 'a quotation mark opens a cell'],
    [`${B},2,"27 monitor\nM3XP-7QLD-5WKA,3,a 24"`, 'a quotation mark opens a cell'],
    ...['Total licences sold,', 'TOTAL: 1 LICENCE', 'Subscriptions', 'Re\u0301capitulatif', '2027-01-05 10:11:12'].map(
      (footer) => [footer, 'the code reads as words'],
    ),
    ['X'.repeat(256), 'a code or an order id can have 255'],
    ['X'.repeat(40_000), 'it is longer than'],
  ]) {
    t.match(await read(above + row), `Nothing was imported. Line 6: ${cause}`);
  }
});

t.test('numbers that have lost their leading zeros are refused, unless they are marked as text', async (t) => {
  const others = 'code\n48151623420017\n90210314159265\n';
  t.match(await read(`${others}2718281828459`), /Line 4: .*leading zeros/);
  t.equal((await read(`${others}="2718281828459"`)).length, 3);
  t.equal((await read(`${others}02718281828459`)).length, 3);
  t.same(await read('code\n1234567E89012345\n9876543210987650'), [
    ['1234567E89012345', null],
    ['9876543210987650', null],
  ]);
});

t.test('short codes and numbered series are taken only when that is asked for', async (t) => {
  const series = `code\n${Array.from({ length: 30 }, (_, n) => `DARKROOM-PRO-${1000 + n}`).join('\n')}`;
  t.match(await read(series), /Line 3: the code is one of a numbered series.* There are 17 more\.$/);
  t.equal((await read(`${series}\nA1`, { allow_guessable: true })).length, 31);
});

t.test('a file whose columns are in doubt, or that is too long, is refused with the cause', async (t) => {
  t.match(await read(`${A}\n${B}`), 'No column is headed "code"');
  t.match(await read(''), 'No column is headed "code"');
  t.match(await read('code\n\n'), 'There is no code below');
  t.match(await read(`key,serial\n${A},${B}`), 'both "key" and "serial" could be meant. Choose with code_column');
  t.match(await read(`code\n${A}`, { order_column: 'Invoice' }), 'no column is headed "Invoice"');
  t.match(await read(`code${'\n'.repeat(200_000)}`), '200000 lines at most');
  t.match(await read(`code${'\nx'.repeat(50_001)}`), '50000 codes at most');
});

t.test('an end is read however it is written, unless it could mean two days', async (t) => {
  for (const [end, ...cells] of [
    [
      '2031-01-20T23:59:59.000Z',
      '2031-01-20',
      '2031/1/20',
      '20.01.2031',
      '1/20/2031',
      '20-Jan-2031',
      'January 20, 2031',
    ],
    ['2031-04-04T23:59:59.000Z', '4/4/2031'],
    ['2031-01-20T14:30:00.000Z', '2031-01-20 14:30', '2031-01-20T15:30:00.0+01:00', '1/20/2031 2:30:00 PM'],
    ['infinity', '', 'Never', 'lifetime'],
  ]) {
    for (const cell of cells) t.same(readEndCell(cell), { end }, cell);
  }
  t.match(await read(`code,Expiry date\n${A},13/4/2031\n${B},3/4/2031`), /imported\. Line 3: .*day or the month first/);
  for (const cell of ['2031-02-30', '20/1/31', '47868', 'soon', '2031-01-20 25:00', '20 Ja 2031']) {
    t.match(readEndCell(cell), { problem: /not a date/ }, cell);
  }
  t.match(await read(`code,E-mail\n${A},nobody`), 'Line 2: the email address is not one');
});

t.test('ends under an unusual heading are never ignored', async (t) => {
  for (const heading of ['Date of expiry', 'Expires at (GMT)', 'current_period_end', 'Renewal date']) {
    const file = `code,${heading}\n${A},\n${B},3/4/2031`;
    t.match(await read(file), `Line 1: the dates under "${heading}" may be the licences' ends`);
    t.match(await read(file, { end_column: heading }), 'Line 3: the end could be read');
  }
  t.same(await read(`code,Created,Validated at,Auto-renew\n${A},2026-01-20,2026-01-21,yes`), [[A, null]]);
});
