/** The console as a signed-in person has it: over plain HTTP, or in Chromium. */
import { fillSignIn, openPage } from './browser.ts';
import { formBrowser } from './form-browser.ts';
import { givePassword } from './passwords.ts';

/** Gives a password to a user who exists (`{ user_id }`) or makes one (`{ name, role }`). */
async function withPassword({ admin, database }, { user_id = undefined, name = undefined, role = 'admin' }) {
  const user = user_id
    ? await admin.get(`/admin/users/${user_id}`)
    : await admin.post('/admin/users', { name: name ?? `console-${role}`, role });
  return givePassword(database, user);
}

/** The words of a page's `main`, with no markup. */
export function wordsOf({ text }) {
  return /<main.*<\/main>/s
    .exec(text)[0]
    .replace(/<[^>]*>/g, ' ')
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))
    .replace(/\s+/g, ' ');
}

/** A `formBrowser` that is signed in. `act` opens a page and sends the form of one of its actions. */
export async function consoleAs(server, who = {}) {
  const user = await withPassword(server, who);
  const browser = formBrowser(server.url);
  await (await browser.open('/console')).submit({ name: user.name, password: user.password });
  return {
    ...browser,
    user,
    words: async (path) => wordsOf(await browser.open(path)),
    act: async (path, action, fields = {}) =>
      (await browser.open(path)).submit(fields, `name="action" value="${action}"`),
  };
}

/** A tab that is signed in, on its first page. The test fails if the browser blocks anything or a script throws. */
export async function consoleInBrowser(t, server, who = {}, options = {}) {
  const user = await withPassword(server, who);
  const page = await openPage(t, { baseURL: server.url, ...options });
  page.on('pageerror', (error) => t.error(error));
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && t.fail(message.text()));
  await page.goto('/console');
  await fillSignIn(page, user);
  await page.getByRole('navigation', { name: 'Sections', includeHidden: true }).waitFor({ state: 'attached' });
  return page;
}

/** Opens the dialog of a button, fills in its fields by their labels, and sends it. */
export async function sendDialog(within, label, fields = {}) {
  await within.getByRole('button', { name: label, exact: true }).click();
  const dialog = within.getByRole('dialog');
  for (const [name, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(name);
    if (typeof value === 'boolean') await field.setChecked(value);
    else if (value.choose) await field.selectOption({ label: value.choose });
    else await field.fill(String(value));
  }
  await dialog.getByRole('button').first().click();
}
