import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { SignIn } from '../../identity/sign-ins.ts';
import { button } from '../shell/forms.ts';
import type { Page, Rows } from '../shell/page.ts';
import { badge, code, empty, table } from '../shell/parts.ts';
import { relative } from '../shell/times.ts';

const KIND_NAMES = { browser: 'Web browser', cli: 'Command line', application: 'Application' };

/** Android also calls itself Linux, and an iPhone likens itself to a Mac, so the order matters. */
const SYSTEMS = ['iPhone', 'iPad', 'Android', 'Windows', 'Mac', 'Linux'];

function nameOf({ kind, application_name, user_agent, device_name }: SignIn): string {
  const name = application_name ?? KIND_NAMES[kind];
  // The command line may have been approved from another device.
  const place = device_name || (kind !== 'cli' && SYSTEMS.find((each) => user_agent.includes(each)));
  return place ? `${name} on ${place}` : name;
}

/** Its page has the action `end`. */
export function signInTable(page: Page, signIns: Rows<SignIn>, moreButtons?: (row: SignIn) => Content): Html {
  return table(
    signIns,
    {
      Where: (row) => html`<strong>${nameOf(row)}</strong>`,
      Address: (row) => code(row.address),
      'Last used': (row) => relative(page.now, row.last_used_at),
      '': (row) =>
        row.sign_in_id === page.visitor.signInId
          ? badge('this browser', 'good')
          : [
              button(page, {
                action: 'end',
                subject: row.sign_in_id,
                label: 'Revoke',
                about: nameOf(row),
                tone: 'danger',
              }),
              moreButtons?.(row),
            ],
    },
    empty('Not signed in anywhere'),
  );
}
