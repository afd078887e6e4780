/** A real SMTP server on loopback, which wants a password. */
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import { until } from './until.ts';

export const SMTP_PASSWORD = 'p@ss/word';

/** Put a status in `refusals`, and the next mail is refused with it, in words that quote the mail. */
export async function startSmtp(t) {
  const received = [];
  const refusals = [];
  const server = new SMTPServer({
    disableReverseLookup: true,
    onAuth: ({ password }, _session, done) =>
      password === SMTP_PASSWORD ? done(null, { user: 1 }) : done(new Error()),
    async onData(stream, { envelope }, done) {
      const mail = await PostalMime.parse(await buffer(stream));
      const link = /^http\S+$/m.exec(mail.text)?.[0];
      const recipients = envelope.rcptTo.map(({ address }) => address);
      const responseCode = refusals.shift();
      if (responseCode) return done(Object.assign(new Error(`Not for ${recipients}: ${link}`), { responseCode }));
      received.push({ ...mail, link, recipients });
      done();
    },
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  const env = {
    SMTP_URL: `smtp://vendor:${encodeURIComponent(SMTP_PASSWORD)}@127.0.0.1:${server.server.address().port}`,
    LEASEHOLD_MAIL_FROM: '"Kiln, Ltd" <licences@example.com>',
  };

  /** Waits until the server has nothing more to send, and gives what has arrived since the last call. */
  async function delivered({ database }) {
    await until(async () => (await database.sql("select from mails where status = 'waiting'")).length === 0);
    return received.splice(0);
  }
  return { env, received, refusals, delivered };
}
