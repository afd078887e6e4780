import t from 'tap';
import { inventoryOf } from '../../src/beds/inventory/bed.ts';
import { differenceBetween } from '../../src/beds/inventory/difference.ts';
import { parseInventory } from '../../src/beds/inventory/parse.ts';
import { inventoryParser } from '../../src/beds/inventory/parser.ts';

const FILE = `beds:
  rack-1:
    labels: { board: rpi5, site: 实验室 }
    devices:
      dut: { model: rpi5, ports: [7001, 7002] }
      power:
    addresses: [192.0.2.20, "2001:db8::20"]
`;
const RACK = {
  name: 'rack-1',
  labels: { board: 'rpi5', site: '实验室' },
  devices: { dut: { model: 'rpi5', ports: ['7001', '7002'] }, power: {} },
  addresses: ['192.0.2.20', '2001:db8::20'],
};
const bedWith = (lines) => `beds:\n  a:\n    devices: { dut: {} }\n${lines}`;

t.test('a file gives the same beds however it was saved', async (t) => {
  const { name, ...fields } = RACK;
  const forms = {
    plain: FILE,
    'byte order mark': `\uFEFF${FILE}`,
    CRLF: FILE.replaceAll('\n', '\r\n'),
    CR: FILE.replaceAll('\n', '\r'),
    'trailing spaces': FILE.replaceAll('\n', ' \t\n'),
    'comments and document markers': `# Lab A\n---\n${FILE}\n---\n`,
    'JSON on one line': JSON.stringify({ beds: { [name]: fields } }),
    'JSON with tabs': JSON.stringify({ beds: { [name]: fields } }, null, '\t'),
  };
  for (const [form, text] of Object.entries(forms)) t.strictSame(parseInventory(text), [RACK], form);
});

t.test("a label's value and a bed's name are text as typed, in YAML and in JSON", async (t) => {
  for (const value of ['1.10', '007', 'no', '1e3', 'true', 'null', '~', '0x1F', '2024-01-02', '12345678901234567890']) {
    t.strictSame(parseInventory(bedWith(`    labels: { v: ${value} }`))[0].labels, { v: value });
  }
  const json = '{"beds":{"a":{"labels":{"fw":1.10,"n":1e3,"on":false},"devices":{"dut":{}}}}}';
  t.strictSame(parseInventory(json)[0].labels, { fw: '1.10', n: '1e3', on: 'false' });
  t.match(parseInventory('beds: { 007: { addresses: [a] }, 7: { addresses: [b] } }'), [{ name: '007' }, { name: '7' }]);
});

t.test('anchors and merges share what beds have in common', async (t) => {
  const beds = parseInventory(`x-pi: &pi { board: rpi5, site: a }
beds:
  one: &one { labels: *pi, devices: { dut: {} } }
  two: { <<: *one, labels: { site: b, <<: *pi } }`);
  t.strictSame(beds[1], { name: 'two', labels: { board: 'rpi5', site: 'b' }, devices: { dut: {} }, addresses: [] });
});

t.test('a mistake is reported with its line', async (t) => {
  const mistakes = [
    ['', /^Line 1: The file is empty/],
    ['# lab\nbeds:\n', /^Line 2: No beds are listed/],
    ['beds: {}\n# \0', /^Line 2: This holds a NUL/],
    ['beds:\n  - name: a', /^Line 1: beds must be a mapping/],
    ['beds:\n  a:\n    devices:\u00a0{}', /^Line 2: .*no-break space after a colon/],
    ['beds:\n\ta: {}', /^Line 2: Indent with spaces/],
    ['beds:\n  a:\n', /^Line 2: The bed "a" must have 1 to 100 devices/],
    ['beds:\n  a/b: { addresses: [x] }', /^Line 2: The bed name "a\/b" must not hold "\/"/],
    ['beds:\n  "a ": { addresses: [x] }', /^Line 2: .* space at one end/],
    ['{\n"beds": {\n"a": {"addresses": ["x"]}\n"b": {}}}', /^Line 4: /],
    [bedWith('    lables: {}'), /^Line 4: The bed "a" has no field "lables"/],
    [bedWith('  a: { addresses: [x] }'), /^Line 4: "a" is given twice. The first is on line 2/],
    [bedWith('    labels: { board:rpi5 }'), /^Line 4: "board:rpi5" has no value/],
    [bedWith('    labels:\n      board: [a, b]'), /^Line 5: The label "board" must be one piece of text/],
    [bedWith('    labels:\n      note: !urgent'), /^Line 5: Tags are not read/],
    [bedWith('    labels: { v: "a\\0" }'), /^Line 4: Text must not hold a NUL/],
    [bedWith('    labels: *missing'), /^Line 4: No anchor &missing/],
    [bedWith('    addresses:\n      - x\n      - x'), /^Line 6: The address "x" is given twice/],
    [bedWith('---\nbeds: {}'), /^Line 5: A second document/],
    ['beds: &a { b: *a }', /^Line 1: .* alias contains itself/],
    [`beds: ${'['.repeat(20_000)}`, /^Line 1: This is nested too deeply/],
  ];
  for (const [text, detail] of mistakes)
    t.match(parseInventory(text), { error: 'invalid_request', fields: { detail } });
});

t.test('aliases cannot blow a small file up', async (t) => {
  const levels = Array.from({ length: 9 }, (_, i) => `x-${i + 1}: &l${i + 1} [${Array(9).fill(`*l${i}`)}]`);
  const text = `x-0: &l0 ${'x'.repeat(100)}\n${levels.join('\n')}\nbeds: {}`;
  t.match(parseInventory(text), { fields: { detail: /Aliases expand to more than/ } });
});

t.test('a file is refused at the place where it passes a limit, and the rest is not read', async (t) => {
  const levels = Array.from({ length: 9 }, (_, i) => `x-${i + 1}: &l${i + 1} [${Array(9).fill(`*l${i}`)}]`);
  for (const [text, detail] of [
    [`beds: [${'a,'.repeat(2_000_000)}]`, /^Line 1: A list or a mapping has at most 20,000 entries/],
    ['- a\n'.repeat(1_000_000), /^Line 20001: A list or a mapping/],
    [`beds: x\n${'a\n'.repeat(2_000_000)}`, /^Line 2000\d: A list or a mapping/],
    ['---\n'.repeat(1_000_000), /^Line 10\d: Keep every bed in one document/],
    [']'.repeat(4_000_000), /^Line 1: Unexpected/],
    [`x-0: &l0 []\n${levels.join('\n')}\nbeds: {}`, /more than 1,000,000 values, with aliases expanded/],
  ]) {
    t.match(parseInventory(text), { error: 'invalid_request', fields: { detail } });
  }
});

t.test("another tool's file is sent to the import", async (t) => {
  for (const text of ['places: { a: }', 'unclassified: { lockableResourcesManager: }']) {
    t.match(parseInventory(text), { fields: { detail: /leasehold bed import/ } });
  }
});

t.test('a small file with aliases is not expanded on the event loop', async (t) => {
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  t.match(await inventoryParser()('x-a: &a [x]\nbeds: { one: { addresses: *a } }'), [{ addresses: ['x'] }]);
  t.ok(hasTurned);
});

t.test('the difference names every bed that came, went or changed, and how', async (t) => {
  const before = inventoryOf(1, [RACK, { ...RACK, name: 'old' }, { ...RACK, name: 'same' }]);
  const after = inventoryOf(2, [
    { ...RACK, labels: { board: 'rpi4' }, devices: { dut: RACK.devices.dut, scope: { model: 'x' } } },
    { ...RACK, name: 'same', addresses: RACK.addresses.toReversed() },
    { ...RACK, name: 'new' },
  ]);
  const changes = [
    'label board: "rpi5" -> "rpi4"',
    'label site removed',
    'device power removed',
    'device scope added',
    'model of device scope added: "x"',
  ];
  t.strictSame(differenceBetween(before, after), {
    added: ['new'],
    removed: ['old'],
    changed: [{ name: 'rack-1', changes }],
  });
});
