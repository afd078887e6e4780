/** Fills in a form in Chromium, and sends it twice. */

/** It runs in the page, as `readOutcome` does. The first form that fits is filled in, and its dialog opened. */
export function fillForm({ action, about, fields, postsTo = '' }) {
  const fits = (form) =>
    !action
      ? form.getAttribute('action').startsWith(postsTo)
      : form.querySelector(`[name=action][value=${action}]`) && (form.elements.subject?.value ?? '').includes(about);
  const form = [...document.querySelectorAll('main form[method=post]')].find(fits);
  if (!form) throw new Error(`No form offers ${action}: ${document.querySelector('main').textContent}`);
  const entries = () => [...new FormData(form)].filter(([, value]) => typeof value === 'string');
  const untouched = entries();
  for (const [name, value] of Object.entries(fields)) {
    const field = form.elements.namedItem(name);
    field[field.type === 'checkbox' ? 'checked' : 'value'] = value;
  }
  form.closest('dialog')?.showPopover();
  const button = form.querySelector(`button[value=${action ?? 'allow'}]`) ?? form.querySelector('button');
  button.scrollIntoView({ block: 'center' });
  const { x, y, width, height } = button.getBoundingClientRect();
  return {
    untouched,
    filled: entries(),
    address: form.getAttribute('action'),
    centre: [x + width / 2, y + height / 2],
  };
}

export function readOutcome() {
  const text = (selector) => document.querySelector(selector)?.textContent;
  return {
    title: text('h1'),
    notice: text('[role=status]'),
    problem: text('[role=alert]:not([hidden])'),
    secret: text('[data-once] pre'),
  };
}

/** The server answers neither click before the browser has sent both. */
export async function doubleClick(tab, database, [x, y]) {
  const letGo = await database.hold('lock table form_records');
  const loaded = tab.waitForEvent('load');
  const clicks = [];
  for (const _ of [1, 2]) {
    const sent = tab.waitForRequest((request) => request.method() === 'POST', { timeout: 10_000 });
    clicks.push(tab.mouse.click(x, y));
    await sent.catch((error) => letGo().then(() => Promise.reject(error)));
  }
  await letGo();
  await Promise.all([loaded, ...clicks]);
  return tab.evaluate(readOutcome);
}
