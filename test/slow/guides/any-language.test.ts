import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../../../src/basics/package.ts';
import { openGuide } from '../../support/guide.ts';
import { openKeyShop } from '../../support/licensing.ts';

t.test('the helper is built and asked, and the C++ example works on a key', async (t) => {
  const guide = await openGuide(t, 'docs/any-language.md');
  const { admin } = guide.server;
  const shop = await openKeyShop(admin);
  symlinkSync(join(PACKAGE_ROOT, 'docs'), join(guide.folder, 'docs'));
  Object.assign(guide.replace, {
    'npm run build:executable': `npm --prefix '${PACKAGE_ROOT}' run build:executable "$PWD/build"`,
    YOUR_CLIENT_ID: shop.client_id,
    YOUR_KEY: await shop.issueCode(),
  });
  await guide.runToEnd();
});
