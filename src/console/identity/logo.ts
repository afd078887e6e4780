import { invalid } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import { hidden } from '../../http/pages/parts.ts';
import type { Application } from '../../identity/applications.ts';
import { LOGO_RULE } from '../../identity/brand.ts';
import { button } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { panel } from '../shell/parts.ts';
import type { Action } from '../shell/section.ts';

export function logoPanel(page: Page, { logo_path }: Application): Html {
  const picker = html`${hidden('action', 'logo')}
    <div class="field">
      <label for="logo">Image file</label>
      <input id="logo" name="logo" type="file" required accept=".png,.jpg,.jpeg,.webp,.svg" aria-describedby="logo-note">
      <small id="logo-note">It ${LOGO_RULE}.</small>
    </div>
    <div><button class="secondary">Save logo</button></div>`;
  const image = logo_path && html`<img class="logo" src="${logo_path}" alt="The present logo" height="56">`;
  return panel('Logo', [image, page.visit.form(picker, page.here(), 'multipart/form-data')], {
    lead: 'Customers see it on the sign-in and account pages, on a light or a dark background.',
    tools: logo_path && button(page, { action: 'remove_logo', subject: logo_path, label: 'Remove logo' }),
  });
}

const save = (page: Page, logo: string | null): Promise<unknown> =>
  page.call('PATCH /admin/applications/:id', { params: page.id(), body: { logo } });

export const logoActions: Record<string, Action> = {
  logo: {
    done: 'The logo is saved.',
    async run(page) {
      const file = page.visit.file('logo');
      return file ? save(page, Buffer.from(await file.arrayBuffer()).toString('base64')) : invalid('Choose a file.');
    },
  },
  remove_logo: { done: 'The logo is removed.', run: (page) => save(page, null) },
};
