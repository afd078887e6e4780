import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import type { Content } from '../../http/pages/html.ts';
import { DELIVERY_STATUSES } from '../../webhooks/deliveries.ts';
import { type Endpoint, type EndpointWithSecret, MAX_COUNTED } from '../../webhooks/endpoints.ts';
import { EVENT_TYPES } from '../../webhooks/events.ts';
import type { BodyOf } from '../shell/calls.ts';
import { type Control, choicesOf } from '../shell/controls.ts';
import { button, dialog, filters } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, count, empty, facts, link, live, panel, path, secret, table } from '../shell/parts.ts';
import {
  changeActions,
  createDialog,
  dangerDialog,
  deleteAction,
  editDialog,
  enableOrDisableButton,
  recordAction,
  recordPages,
  rowAction,
} from '../shell/records.ts';
import { type Action, Reveal, type Screen, type Section } from '../shell/section.ts';
import { relative } from '../shell/times.ts';

const LIST = { label: 'Webhooks', path: '/console/webhooks' };

const NAME = { name: 'name', label: 'Name' } as const;
const URL_FIELD = { name: 'url', label: 'URL', placeholder: 'https://shop.example.com/leasehold' } as const;

const fields = (endpoint?: Endpoint): Control[] => [
  { ...URL_FIELD, value: endpoint?.url },
  ...EVENT_TYPES.map(
    (type): Control => ({ name: type, label: type, type: 'checkbox', value: endpoint?.events.includes(type) ?? true }),
  ),
];
const bodyOf = (page: Page) =>
  ({
    ...page.values([URL_FIELD]),
    events: EVENT_TYPES.filter((type) => page.checked(type)),
  }) satisfies Pick<BodyOf<'POST /admin/webhooks' | 'PATCH /admin/webhooks/:id'>, 'url' | 'events'>;
const cappedCount = (amount: number): string => `${count(amount)}${amount === MAX_COUNTED ? '+' : ''}`;

function status({ disabled, paused, failing, failed }: Endpoint): Content {
  if (disabled) return badge('disabled');
  if (paused) return badge('paused', 'bad');
  if (failing) return badge('failing', 'bad');
  return failed > 0 ? badge('has failures', 'bad') : badge('active');
}

function revealSecret(made: Outcome<EndpointWithSecret>): Outcome<Reveal> {
  return isRefusal(made)
    ? made
    : new Reveal(secret('Copy the signing secret now. It is not shown again.', made.secret));
}

async function showAll(page: Page): Promise<Screen> {
  return {
    title: 'Webhooks',
    lead: 'Your own services, which are told of activations, refunds and more as they happen.',
    tools: createDialog(page, 'endpoint', [NAME, ...fields()]),
    body: table(
      await page.list('GET /admin/webhooks'),
      {
        Name: (row) => link(path`/console/webhooks/${row.webhook_id}`, row.name),
        Status: status,
        URL: (row) => code(row.url),
        Pending: (row) => cappedCount(row.pending),
        Failed: (row) => cappedCount(row.failed),
      },
      empty('No endpoints yet', 'Declare a URL, and each event is posted to it, signed.'),
    ),
  };
}

async function deliveriesOf(page: Page, { webhook_id, disabled, paused }: Endpoint): Promise<Content> {
  const rows = table(
    await page.list('GET /admin/deliveries', {
      query: { webhook: webhook_id, status: page.query('status') },
    }),
    {
      Event: (row) => link(path`/console/deliveries/${row.delivery_id}`, row.type),
      Status: (row) => badge(row.status),
      Happened: (row) => relative(page.now, row.created_at),
      Attempts: (row) => row.attempts,
      'Last attempt': (row) => row.detail,
      'Next attempt': (row) => row.next_attempt_at && relative(page.now, row.next_attempt_at),
      '': (row) =>
        !disabled && !paused && button(page, { action: 'resend', subject: row.delivery_id, label: 'Resend' }),
    },
    empty('No deliveries', 'Send a test event to try the endpoint.'),
  );
  const choices = [['', 'Any'] as const, ...choicesOf(DELIVERY_STATUSES)];
  return [
    filters<'GET /admin/deliveries'>(page, [{ name: 'status', label: 'Status', choices }]),
    live('deliveries', rows),
  ];
}

async function showOne(page: Page): Promise<Screen> {
  const endpoint = await page.read('GET /admin/webhooks/:id', { params: page.id() });
  const { name, url, events, disabled, paused, pending, failed } = endpoint;
  const sending = !disabled &&
    !paused && [
      button(page, { action: 'ping', label: 'Send a test event' }),
      failed > 0 && button(page, { action: 'resendFailed', label: 'Resend all that failed' }),
    ];
  return {
    title: name,
    parent: LIST,
    badge: status(endpoint),
    lead: paused ? 'It answered 410 Gone. Its deliveries wait until you resume it or change its URL.' : undefined,
    tools: [
      paused && button(page, { action: 'enable', label: 'Resume' }),
      editDialog(page, name, fields(endpoint)),
      dialog(page, {
        action: 'rotate',
        label: 'Replace the secret',
        title: 'Replace the secret?',
        text: 'The former one also signs for 24 hours, so that your service can change over.',
        tone: 'danger',
      }),
      enableOrDisableButton(page, endpoint, 'It misses every event until you enable it again.'),
      dangerDialog(page, 'Delete', name, 'Its deliveries go too, the pending ones included.'),
    ],
    body: [
      panel(
        'Details',
        facts({
          URL: code(url),
          Events: events.length === EVENT_TYPES.length ? 'All' : events.join(', '),
          Pending: cappedCount(pending),
          Failed: cappedCount(failed),
        }),
      ),
      panel('Deliveries', await deliveriesOf(page, endpoint), { tools: sending }),
    ],
  };
}

async function showDelivery(page: Page): Promise<Screen> {
  const delivery = await page.read('GET /admin/deliveries/:id', { params: page.id() });
  const data = Object.entries(delivery.data).map(([name, value]) => [name, code(JSON.stringify(value))]);
  return {
    title: delivery.type,
    parent: { label: delivery.webhook, path: path`/console/webhooks/${delivery.webhook_id}` },
    badge: badge(delivery.status),
    lead: delivery.detail,
    body: panel('Data', facts({ 'webhook-id': code(delivery.delivery_id), ...Object.fromEntries(data) })),
  };
}

const create: Action = {
  done: 'The endpoint is declared.',
  run: (page) =>
    page.call('POST /admin/webhooks', { body: { ...page.values([NAME]), ...bodyOf(page) } }).then(revealSecret),
};

const actions: Record<string, Action> = {
  ...changeActions('PATCH /admin/webhooks/:id', bodyOf, 'endpoint'),
  rotate: {
    done: 'The secret is replaced.',
    run: (page) => page.call('POST /admin/webhooks/:id/secret', { params: page.id() }).then(revealSecret),
  },
  ping: recordAction('POST /admin/webhooks/:id/ping', 'A test event is on its way.'),
  resendFailed: recordAction('POST /admin/webhooks/:id/resend', 'They are on their way again.'),
  resend: rowAction('POST /admin/deliveries/:id/resend', 'It is on its way again.'),
  delete: deleteAction('DELETE /admin/webhooks/:id', LIST, 'The endpoint is deleted.'),
};

export const webhookPages: Section = recordPages(
  { list: LIST, group: 'Delivery', showAll, listActions: { create }, showOne, actions },
  { path: '/console/deliveries/:id', show: showDelivery },
);
