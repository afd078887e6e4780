import t from 'tap';
import { openGuide } from '../../support/guide.ts';

t.test("the vendor's guide sells a licence, runs a program on it, renews it and refunds it", async (t) => {
  const year = new Date().getFullYear();
  const guide = await openGuide(t, 'docs/vendors.md', {
    replace: { "'leasehold-client'": "'leasehold/client'", '2029-': `${year + 102}-`, '2028-': `${year + 101}-` },
  });
  const described = await guide.runUntil('Take a payment');
  const field = (name) => new RegExp(`^${name} +(\\S+)`, 'm').exec(described)[1];
  Object.assign(guide.replace, {
    CLIENT_ID: field('client_id'),
    PRODUCT_ID: field('product_id'),
    SHOP_TOKEN: field('access_token'),
  });
  [, guide.replace.THE_CODE] = /"codes":\["(.*?)"/.exec(await guide.runUntil('3. Protect'));
  t.notMatch(await guide.runUntil('5. Refund'), 'Locked.', 'a renewal does not stop the program');
  await guide.runToEnd();
  await guide.printed(/Locked\.\n.*The seat is ended\.\n.*authorization_inactive/s);
});
