import { type Command, Option } from 'commander';
import { EVENT_TYPES } from '../../webhooks/events.ts';
import { callsApi, listsApi } from '../api-command.ts';

const eventOption = (description: string): Option => new Option('--event <event...>', description).choices(EVENT_TYPES);

function addEndpointCommands(webhook: Command): void {
  callsApi(
    webhook
      .command('create <name>')
      .description('declare an endpoint, and print its signing secret')
      .requiredOption('--url <url>', 'where events are posted')
      .addOption(eventOption('what it is sent; the default is everything')),
    ({ api, argument, options: { url, event } }) =>
      api.call('POST /admin/webhooks', { body: { name: argument, url, events: event } }),
  );
  listsApi(webhook.command('list').description('list endpoints, with their pending and failed deliveries'), {
    pages: ({ api, limit }) => api.pages('GET /admin/webhooks', { query: { limit } }),
    field: 'webhooks',
    columns: ['name', 'url', 'disabled', 'pending', 'failed'],
  });
  callsApi(
    webhook
      .command('update <webhook>')
      .description('move it, with its pending deliveries, or choose its events')
      .option('--url <url>')
      .addOption(eventOption('what it is sent from now on')),
    ({ api, argument, options: { url, event } }) =>
      api.call('PATCH /admin/webhooks/:id', { params: { id: argument }, body: { url, events: event } }),
  );
  const about = (verb: string, description: string): Command =>
    webhook.command(`${verb} <webhook>`).description(description);
  callsApi(about('show', 'show one'), ({ api, argument }) =>
    api.call('GET /admin/webhooks/:id', { params: { id: argument } }),
  );
  for (const [verb, disabled, description] of [
    ['disable', true, 'send it nothing; it misses the events meanwhile'],
    ['enable', false, 'send it events again'],
  ] as const) {
    callsApi(about(verb, description), ({ api, argument }) =>
      api.call('PATCH /admin/webhooks/:id', { params: { id: argument }, body: { disabled } }),
    );
  }
  for (const [verb, name, description] of [
    ['rotate', 'POST /admin/webhooks/:id/secret', 'replace its signing secret'],
    ['ping', 'POST /admin/webhooks/:id/ping', 'send it a test event'],
    ['resend', 'POST /admin/webhooks/:id/resend', 'send its failed deliveries again'],
    ['delete', 'DELETE /admin/webhooks/:id', 'delete it and its deliveries'],
  ] as const) {
    callsApi(about(verb, description), ({ api, argument }) => api.call(name, { params: { id: argument } }));
  }
}

function addDeliveryCommands(delivery: Command): void {
  listsApi(
    delivery
      .command('list')
      .description('list deliveries, the newest first')
      .option('--webhook <webhook>')
      .option('--status <status>', 'pending, delivered or failed'),
    {
      pages: ({ api, options: { webhook, status }, limit }) =>
        api.pages('GET /admin/deliveries', { query: { webhook, status, limit } }),
      field: 'deliveries',
      columns: ['delivery_id', 'webhook', 'type', 'status', 'attempts', 'detail'],
    },
  );
  callsApi(delivery.command('show <delivery-id>').description('show one, with its data'), ({ api, argument }) =>
    api.call('GET /admin/deliveries/:id', { params: { id: argument } }),
  );
  callsApi(delivery.command('resend <delivery-id>').description('send one again now'), ({ api, argument }) =>
    api.call('POST /admin/deliveries/:id/resend', { params: { id: argument } }),
  );
}

export function addWebhookCommands(program: Command): void {
  addEndpointCommands(program.command('webhook').description('declare the endpoints that are sent events (admins)'));
  addDeliveryCommands(program.command('delivery').description('see and resend what was sent to them (admins)'));
}
