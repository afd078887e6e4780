/** A form that is sent twice, by a double click, a reload or Back, acts once and gets its first answer again. */
import { createHash } from 'node:crypto';
import type { FormStore } from './form-store.ts';
import type { Answer, Visit } from './visit.ts';

const REMEMBERED_SECONDS = 86_400;

interface FirstAnswer {
  readonly answer: Answer;
  /** The sign-in that the form gave the browser, which may have dropped that answer for the second click's. */
  readonly signIn?: string;
}

/** Only the same browser, sending the same showing of a form with the same entries, arrives at the same name. */
async function nameOf(visit: Visit): Promise<string> {
  const digest = createHash('sha256').update(JSON.stringify([visit.cookie('form'), visit.request.url]));
  for (const entry of Object.entries(Object(visit.request.body))) {
    digest.update(JSON.stringify(entry));
    if (entry[1] instanceof File) digest.update(new Uint8Array(await entry[1].arrayBuffer()));
  }
  return `answer ${digest.digest('base64url')}`;
}

/** A refused form has changed nothing, and one that leads to another site has only begun something. */
const hasActed = ({ reply }: Visit, { headers }: Answer): boolean =>
  reply.statusCode < 400 && (headers.location ?? '/').startsWith('/');

export async function postOnce(store: FormStore, visit: Visit, serve: () => Promise<void>): Promise<void> {
  const name = await nameOf(visit);
  await store.inTurn(name, async () => {
    const stored = await store.get(name);
    if (stored) {
      const first: FirstAnswer = JSON.parse(stored);
      if (first.signIn) visit.setCookie('sign_in', first.signIn);
      visit.answer = first.answer;
      return;
    }
    const signInBefore = visit.cookie('sign_in');
    await serve();
    const { answer } = visit;
    if (!answer || !hasActed(visit, answer)) return;
    const signIn = visit.cookie('sign_in') === signInBefore ? undefined : visit.cookie('sign_in');
    await store.put(name, JSON.stringify({ answer, signIn } satisfies FirstAnswer), REMEMBERED_SECONDS);
  });
}
