import fc from 'fast-check';
import t from 'tap';
import { parseSelector, selects } from '../../src/beds/selectors.ts';
import { fillSlots } from '../../src/reservations/rules/slots.ts';
import { unavailable } from '../support/lab.ts';
import { names, openBedLab } from './bed-lab.ts';

const LABELS = {
  'jetson-1': { board: 'jetson-orin', room: 'Clean Room', ram: '8' },
  pi4: { board: 'rpi4', rev: 'v2', room: 'Lab A', note: 'a, b (c)' },
  pi5: { board: 'rpi5', rev: 'v3', room: 'Lab B', ram: '16', camera: '' },
};

t.test('a selector means what it does to Kubernetes, and any other text is refused', async (t) => {
  for (const [text, expected] of Object.entries({
    'board in (rpi4,rpi5),rev!=v2': 'pi5',
    ' board  in( rpi4 , rpi5 ) , rev == v2 ': 'pi4',
    'rev!=v2': 'jetson-1 pi5',
    'rev notin (v2,v3)': 'jetson-1',
    camera: 'pi5',
    'camera=': 'pi5',
    '!rev,!constructor': 'jetson-1',
    'ram>8': 'pi5',
    'ram<16': 'jetson-1',
    'room=Clean Room': 'jetson-1',
    'note="a, b (c)"': 'pi4',
    "note in ('a, b (c)',d)": 'pi4',
    'board=RPI5': '',
  })) {
    const selector = parseSelector(text);
    const found = Object.keys(LABELS).filter((name) => selects(selector, LABELS[name]));
    t.equal(found.join(' '), expected, text);
  }
  const wrong = [
    '',
    'a=b,',
    'a=b c=d',
    'a in b',
    'a in (b',
    'a not in (b)',
    'a>=1',
    'a>b',
    '!a=b',
    'a!=b && c',
    'a!=“b”',
  ];
  for (const text of [...wrong, 'a,'.repeat(20).concat('a')])
    t.match(parseSelector(text), { error: 'invalid_request' }, text);
});

t.test('slots are filled whenever they can be, by the earliest options that can do it', async () => {
  const all = [...'abcdef'];
  const ways = ([slot, ...rest], used = []) =>
    slot ? [...slot].filter((name) => !used.includes(name)).flatMap((name) => ways(rest, [...used, name])) : [used];
  const sorted = (chosen) => chosen.toSorted().join('');
  const slotLists = fc.array(
    fc.subarray(all).map((each) => new Set(each)),
    { minLength: 1, maxLength: 5 },
  );
  fc.assert(
    fc.property(slotLists, (slots) => {
      const filled = fillSlots(
        slots,
        all.map((name) => ({ name })),
      ).map(({ name }) => name);
      const [earliest] = ways(slots).map(sorted).sort();
      if (!earliest) return filled.length < slots.length;
      return sorted(filled) === earliest && filled.every((name, index) => slots[index].has(name));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

for (const spares of [0, 150]) {
  t.test(`each selector gets a bed of its own, all or nothing, beside ${spares} other beds`, async (t) => {
    const others = Array.from({ length: spares }, (_, n) => [`spare-${n}`, { spare: 'yes' }]);
    const beds = [...others, ...Object.entries(LABELS)].map(([name, labels]) => [
      name,
      { labels, devices: { dut: {} } },
    ]);
    const { alice, bob, verify } = await openBedLab(t, JSON.stringify({ beds: Object.fromEntries(beds) }));
    const match = ['board in (rpi4,rpi5)', 'rev=v2', '!rev'];
    const expected = ['pi5', 'pi4', spares ? 'spare-0' : 'jetson-1'];

    await alice.bed('acquire', { bed: 'pi5' });
    t.match(await bob.tryBed('acquire', { match }), unavailable('held'));
    const waiter = await bob.bed('acquire', { match, wait_seconds: 600 });
    t.match(waiter.conclusion, 'Waiting for 1 bed with board in (rpi4,rpi5), 1 bed with rev=v2 and 1 bed with !rev');
    await alice.bed('release', { bed: 'pi5' });
    t.same(names(await bob.poll(waiter)), expected);
    await bob.bed('release', { predecessor: waiter.run_id });
    t.same(names(await bob.bed('acquire', { match })), expected);

    t.match(await bob.tryBed('acquire', { match: ['rev'], count: 3 }), { detail: /the inventory has 2\./ });
    t.match(await bob.tryBed('acquire', { match: ['rev=v2', 'board=rpi4'] }), { detail: /has 1 of those/ });
    t.match(await bob.tryBed('acquire', { match: ['rev', 'bord'] }), { status: 404, detail: /a label "bord"/ });
    t.match(await bob.tryBed('acquire', { match: ['rev', 'rev'], count: 2 }), { status: 400 });
    for (const action of ['acquire', 'search'])
      t.match(await bob.tryBed(action, { match: ['a in b'] }), { status: 400 });
    t.same(names(await bob.bed('search', { match: ['ram>8', 'rev=v2'] })), ['pi4', 'pi5']);

    const board = async (query) => names(await bob.get(`/beds?${new URLSearchParams(query)}`)).join(' ');
    t.equal(await board({ match: 'board in (rpi4,rpi5),rev!=v2' }), 'pi5');
    t.equal(await board({ q: 'board in (RPI4, rpi5), rev!=v2' }), 'pi5');
    for (const q of ['room=Clean Room', 'orin', 'jetson ram=8']) t.equal(await board({ q }), 'jetson-1', q);
    t.equal(await board({ q: 'Lab A' }), 'pi4');
    t.same((await verify()).mismatches, []);
  });
}
