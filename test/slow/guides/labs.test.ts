import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { openGuide } from '../../support/guide.ts';
import { freePort } from '../../support/ports.ts';

const FORMER_LAB = {
  'places.yaml': 'places: { gateway: { tags: { board: imx8 }, matches: [host-1/gateway/*] } }',
  'host-1.yaml': 'gateway: { NetworkSerialPort: { host: 192.0.2.10, port: 7001 } }',
  'jenkins.yaml':
    'unclassified: { lockableResourcesManager: { declaredResources: [{ name: phone, labels: android }] } }',
};

t.test('the guide takes a lab from an empty server to CI on beds that look after themselves', async (t) => {
  const guide = await openGuide(t, 'docs/labs.md', { replace: { 7080: `${await freePort()}` } });
  t.match(await guide.runUntil('In CI'), /holding +\S*rack-1.*bisecting the boot hang/);

  const [token] = /lh_\S+/.exec(await guide.runNextBlock());
  const asCi = `LEASEHOLD_TOKEN=${token} leasehold`;
  await guide.sh(`ADMIN_TOKEN=$LEASEHOLD_TOKEN; LEASEHOLD_TOKEN=${token}`);
  await guide.runUntil('Let the lab look after itself');
  await guide.sh('LEASEHOLD_TOKEN=$ADMIN_TOKEN');

  await guide.runNextBlock();
  [guide.replace['whsec_…']] = /whsec_\S+/.exec(await guide.runNextBlock());
  await guide.runUntil('Own a bed');
  // The second run waits for the clean-up after the first.
  await guide.sh(`for _ in 1 2; do ${asCi} run --bed rack-2 --wait-for 30s -- true; done`);
  await guide.sh("leasehold job list --status succeeded | grep -o 'job_[0-9a-f]\\+' > jobs");
  t.match(await guide.sh('xargs -n 1 leasehold job status < jobs'), 'A cleanup of rack-2');

  await guide.runNextBlock();
  [guide.replace.RUN_ID] = /run_[0-9a-f]+/.exec(await guide.sh(`${asCi} bed acquire rack-1`));
  await guide.runUntil('Moving in');
  t.notMatch(await guide.sh(`${asCi} bed mine`), 'rack-1');

  for (const [name, text] of Object.entries(FORMER_LAB)) writeFileSync(join(guide.folder, name), text);
  t.match(await guide.runUntil('From Jenkins'), '+ gateway');
  t.match(await guide.runUntil('From a program'), '+ phone');
  t.match(readFileSync(join(guide.folder, 'imported.yaml'), 'utf8'), 'android: "true"');
  await guide.runToEnd();
});
