/** An authenticator app (RFC 6238), which shares no code with the product or its library. */
import { createHmac } from 'node:crypto';

export function codeAt(key, time, periodsLater = 0) {
  const bits = [...key].map((char) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(char).toString(2).padStart(5, '0'));
  const secret = Buffer.from(
    bits
      .join('')
      .match(/.{8}/g)
      .map((byte) => Number.parseInt(byte, 2)),
  );
  const counter = Buffer.alloc(8);
  counter.writeBigInt64BE(BigInt(Math.floor(new Date(time).getTime() / 30_000) + periodsLater));
  const digest = createHmac('sha1', secret).update(counter).digest();
  return String((digest.readUInt32BE(digest[19] & 15) & 0x7fffffff) % 1e6).padStart(6, '0');
}

export const keyOn = ({ text }) => /secret=(\w+)/.exec(text)[1];
export const recoveryCodesOn = ({ text }) => /<pre.*?>(.*?)</s.exec(text)?.[1].split('\n');

/** Fills in the page that adds a second factor. `next()` moves the stopped clock on, and gives the code of that time. */
export async function addFactorOn(page, clock, fields = {}) {
  const key = keyOn(page);
  const shown = await page.submit({ code: codeAt(key, await clock.now()), ...fields });
  return { key, shown, recovery: recoveryCodesOn(shown), next: async () => codeAt(key, await clock.advance(30)) };
}
