import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { importBeds } from '../../src/cli/bed-import/import.ts';
import { runCli, temporaryDirectory } from '../support/cli.ts';

function imported(files) {
  const notes = [];
  const text = importBeds(new Map(Object.entries(files)), (note) => notes.push(note));
  return { text, beds: parse(text).beds, notes: notes.join('\n') };
}

const EXPORTER = `
## One group for each slot.
# for slot in range(1, 3)
slot-{{ slot }}:
  location: rack 4 ## by the door
  NetworkSerialPort: { host: 192.0.2.40, port: {{ 4000 + slot }} }
# endfor
probe:
  uart: { cls: USBSerialPort, match: { ID_SERIAL_SHORT: 00417 } }
  NetworkService:
    address: {{ env['PROBE_ADDRESS'] }}
    username: root
  NetworkPowerPort:
`;

t.test('a place becomes a bed with the resources that it matches, in either form', async (t) => {
  const synced = `places:
  left:
    tags: { board: rpi4, rev: 1.10 }
    matches: [bench/slot-1/*, { "*/pro?e/NetworkSerialPort": debug }]
  right: { matches: ["*/slot-[!1]/*/NetworkSerialPort", "*/gone/*"] }`;
  const saved = `left:
  acquired: laptop/someone
  acquired_resources:
  - !!python/tuple [bench, slot-1, NetworkSerialPort, NetworkSerialPort]
  aliases: []
  comment: ''
  tags: { board: rpi4, rev: '1.10' }
  matches:
  - { exporter: bench, group: slot-1, cls: '*', name: null, rename: null }
  - { exporter: '*', group: 'pro?e', cls: NetworkSerialPort, name: null, rename: debug }
right:
  matches: [{ exporter: '*', group: slot-2, cls: '*' }, { exporter: '*', group: gone, cls: '*' }]`;
  const port = { cls: 'NetworkSerialPort', host: '192.0.2.40', location: 'rack 4' };
  for (const places of [synced, saved]) {
    const { beds, notes } = imported({ 'places.yaml': places, 'exports.yaml': EXPORTER.replaceAll('\n', '\r\n') });
    t.strictSame(beds, {
      left: {
        labels: { board: 'rpi4', rev: '1.10' },
        devices: {
          NetworkSerialPort: { ...port, port: '4001', exporter: 'bench' },
          debug: { cls: 'USBSerialPort', match: { ID_SERIAL_SHORT: '00417' } },
        },
      },
      right: { devices: { NetworkSerialPort: { ...port, port: '4002' } } },
    });
    t.match(notes, /right: no file has a resource for \*\/gone.*probe\/NetworkService is left out/s);
    t.equal(notes.includes('"acquired" is not carried over'), places === saved);
  }
  const { beds, notes } = imported({ 'exports.yaml': EXPORTER });
  t.same(beds.probe.devices.NetworkService, { cls: 'NetworkService', username: 'root' });
  t.match(notes, 'probe: NetworkService.address is left out, since only the exporter knows it');
});

t.test("two exporters' groups of one name are told apart, or refused", async (t) => {
  const places =
    'places: { a: { matches: [east/usb/*] }, b: { matches: [west/usb/*] }, both: { matches: ["*/usb/*"] } }';
  const [one, two] = [1, 2].map((index) => `usb: { Hub: { index: ${index} } }`);
  const saved = (index) => `{ usb: { Hub: { cls: Hub, avail: true, params: { index: ${index} } } } }`;
  for (const files of [
    { 'west/exporter.yaml': two, 'east.yaml': one },
    { all: `west: ${saved(2)}\neast: ${saved(1)}` },
  ]) {
    const { beds, notes } = imported({ places, ...files });
    t.same(
      [beds.a.devices.Hub.index, beds.b.devices.Hub.index, Object.keys(beds.both.devices)],
      ['1', '2', ['Hub', 'Hub-2']],
    );
    t.match(notes, 'a and both share usb/Hub');
  }
  t.throws(() => imported({ places, one, two }), /Name each file after its exporter/);
});

t.test('passwords are left out, and named', async (t) => {
  const secrets = {
    password: 'hunter2',
    adminPass: 'hunter2',
    WIFI_PSK: 'hunter2',
    nested: { api_key: 'hunter2' },
    url: 'http://admin:hun@ter2/x@192.0.2.5/relay',
    bare: 'admin:hunter2@192.0.2.5',
    git: 'https://hunter2@example.com/',
    query: 'http://192.0.2.5/set?user=a&pwd=hunter2',
    command: ['ipmitool -H 192.0.2.5 -P hunter2'],
    remark: 'The root password is hunter2',
  };
  const harmless = { bypass: 'on', pin: '17', ssh: 'ssh://root@192.0.2.5:22/', path: 'pci-0000:00:14.0-usb-0:2' };
  const { text, beds, notes } = imported({ file: JSON.stringify({ g: { Power: { ...secrets, ...harmless } } }) });
  t.notMatch(text + notes, /hun|ter2/);
  t.has(beds.g.devices.Power, { ...harmless, url: 'http://192.0.2.5/relay', bare: '192.0.2.5' });
  for (const name of Object.keys(secrets)) t.match(notes, `g: Power.${name}`);
});

t.test('what cannot be read is refused, with its file and cause', async (t) => {
  for (const [text, cause] of [
    ['places:\n  a:\n    matches: [a/b]', 'Line 3: A match is written as'],
    ['beds: { a: {} }', 'This is an inventory already'],
    ["g: { R: { port: {{ '%02d' % 1 }} } }", 'Its template cannot be rendered'],
    ['<?xml version="1.1"?>\n<resources/>', 'This is XML'],
    ['just some text', 'Line 1: The file must be a mapping'],
  ]) {
    t.throws(() => imported({ file: text }), { message: `file: ${cause}` });
  }
  t.throws(() => imported({ one: 'places: { a: }', two: 'places: { a: }' }), /"a" comes twice/);
});

t.test("the command prints Jenkins's lockable resources as an inventory, with no server", async (t) => {
  const file = join(temporaryDirectory(t), 'casc.yaml');
  writeFileSync(
    file,
    `\uFEFFjenkins: { numExecutors: 0 }
unclassified:
  lockableResourcesManager:
    declaredResources:
      - name: tablets/7
        description: Loose cable
        labels: ios  os=17
        reservedBy: maintenance
        properties: [{ name: UDID, value: 00008 }, { name: LOGIN, value: "\${login}" }, { name: PROMPT, value: "^\${PS1}" }]`,
  );
  const { code, stdout, stderr } = await runCli(t, ['bed', 'import', file]);
  const dut = { description: 'Loose cable', UDID: '00008', PROMPT: `\${PS1}` };
  t.strictSame(
    [code, parse(stdout).beds],
    [0, { 'tablets-7': { labels: { ios: 'true', os: '17' }, devices: { dut } } }],
  );
  t.match(stderr, /"reservedBy" is not carried over.*"LOGIN" is left out.*is now tablets-7/s);
});
