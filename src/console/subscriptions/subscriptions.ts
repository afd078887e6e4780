import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { html } from '../../http/pages/html.ts';
import { CLIENT_TYPES, type Documents } from '../../subscriptions/feed.ts';
import type { IssuedKey, Subscription } from '../../subscriptions/subscriptions.ts';
import type { QueryOf } from '../shell/calls.ts';
import type { Control } from '../shell/controls.ts';
import { dialog, filters, form } from '../shell/forms.ts';
import { findUserId, userLink } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, empty, link, panel, path, SHOWN_ONCE, secret, table } from '../shell/parts.ts';
import { createDialog, deleteAction, recordPages } from '../shell/records.ts';
import { Reveal, type Screen, type Section } from '../shell/section.ts';
import { day, relative } from '../shell/times.ts';

const LIST = { label: 'Subscriptions', path: '/console/subscriptions' };
/** Two documents of the largest size, in which a form spells each character in up to twelve bytes. */
const bodyLimitBytes = 13 * 1024 * 1024;

type Subscriber = Pick<QueryOf<`${'GET' | 'DELETE'} /admin/subscription-records`>, 'user_id' | 'label'>;

const readOne = (page: Page) => page.read('GET /admin/subscriptions/:id', { params: page.id() });
const subscriberOf = ({ user_id, label }: Subscription): Subscriber =>
  user_id ? { user_id } : { label: label ?? undefined };

const LABEL = { name: 'label', label: 'Label' } as const;

const documentFields = (documents: Documents = {}): Control[] =>
  CLIENT_TYPES.map((type) => ({
    name: type,
    label: `Document for ${type}`,
    type: 'lines',
    optional: true,
    value: documents[type],
  }));

/** A browser rewrites every line ending, so a document that was left alone keeps the bytes that it had. */
function documentsOf(page: Page, before: Documents = {}): Documents {
  const plain = (text: string): string => text.replace(/\r\n?/g, '\n');
  return Object.fromEntries(
    CLIENT_TYPES.map((type) => {
      const typed = plain(page.visit.field(type));
      return [type, typed === plain(before[type] ?? '') ? before[type] : typed || undefined];
    }),
  );
}

function revealed(page: Page, issued: Outcome<IssuedKey>, documents: Documents): Outcome<Reveal> {
  if (isRefusal(issued)) return issued;
  const served = CLIENT_TYPES.filter((type) => documents[type] !== undefined);
  const once = served.length > 0 ? '' : ' It works once you have saved its document.';
  const feeds = (served.length > 0 ? served : CLIENT_TYPES).map(
    (type) => `${page.site.services.publicUrl()}/sub/${type}/${issued.key}`,
  );
  return new Reveal(secret(`Each feed’s address holds the key.${once} ${SHOWN_ONCE}`, ...feeds));
}

async function showAll(page: Page): Promise<Screen> {
  const label = page.query('label');
  const fields: Control[] = [
    { name: 'user', label: 'User', optional: true, hint: 'The name of a user.' },
    { ...LABEL, optional: true, hint: 'In place of a user, for a subscriber with no account.' },
    ...documentFields(),
  ];
  return {
    title: 'Subscriptions',
    lead: 'Feeds that a subscriber fetches with a secret key.',
    tools: createDialog(page, 'subscription', fields),
    body: [
      filters<'GET /admin/subscriptions'>(page, [LABEL]),
      table(
        await page.list('GET /admin/subscriptions', { query: { label } }),
        {
          Subscriber: (row) => link(path`/console/subscriptions/${row.subscription_id}`, row.name),
          Kind: (row) => badge(row.user_id ? 'user' : 'label'),
          Documents: (row) => row.clients.join(', ') || null,
          Created: (row) => day(row.created_at),
        },
        label
          ? empty('Nothing matches', 'A label must be given in full.')
          : empty('No subscriptions yet', 'Make one for a user or a bare label, and hand out its address.'),
      ),
    ],
  };
}

async function showOne(page: Page): Promise<Screen> {
  const subscription = await readOne(page);
  const { name, user_id, documents } = subscription;
  const fetches = await page.list('GET /admin/subscription-records', {
    query: subscriberOf(subscription),
  });
  const records = table(
    fetches,
    {
      When: (row) => relative(page.now, row.occurred_at),
      Client: (row) => row.client,
      Address: (row) => code(row.client_ip),
      Program: (row) => row.user_agent || null,
    },
    empty('No fetches on record', 'The latest ten show here.'),
  );
  const clear = { action: 'clear', label: 'Clear', title: 'Clear these records?', tone: 'danger' } as const;
  return {
    title: name,
    parent: LIST,
    lead: html`Created ${day(subscription.created_at)} for ${user_id ? userLink(user_id, name) : 'a label'}.`,
    tools: [
      dialog(page, { action: 'reset', label: 'Replace key', text: 'The present addresses stop working at once.' }),
      dialog(page, {
        action: 'delete',
        label: 'Delete',
        title: `Delete the subscription of ${name}?`,
        text: 'Its key stops working, and its documents are lost.',
        tone: 'danger',
      }),
    ],
    body: [
      panel('Latest fetches', records, { tools: fetches.rows.length > 0 && dialog(page, clear) }),
      panel('Documents', form(page, { action: 'save', label: 'Save documents', fields: documentFields(documents) })),
    ],
  };
}

export const subscriptions: Section = recordPages({
  list: LIST,
  group: 'Delivery',
  bodyLimitBytes,
  showAll,
  listActions: {
    create: {
      done: 'The subscription is made.',
      async run(page) {
        const user = page.text('user');
        const user_id = user && (await findUserId(page, user));
        if (isRefusal(user_id)) return user_id;
        return revealed(
          page,
          await page.call('POST /admin/subscriptions', {
            body: { user_id, label: page.text(LABEL.name), documents: documentsOf(page) },
          }),
          documentsOf(page),
        );
      },
    },
  },
  showOne,
  actions: {
    save: {
      done: 'The documents are saved.',
      async run(page) {
        const documents = documentsOf(page, (await readOne(page)).documents);
        return page.call('PUT /admin/subscriptions/:id/documents', { params: page.id(), body: { documents } });
      },
    },
    reset: {
      done: 'The key is replaced.',
      run: async (page) =>
        revealed(
          page,
          await page.call('POST /admin/subscriptions/:id/reset', { params: page.id() }),
          (await readOne(page)).documents,
        ),
    },
    clear: {
      done: 'The records are cleared.',
      run: async (page) =>
        page.call('DELETE /admin/subscription-records', { query: subscriberOf(await readOne(page)) }),
    },
    delete: deleteAction('DELETE /admin/subscriptions/:id', LIST, 'The subscription is deleted.'),
  },
});
