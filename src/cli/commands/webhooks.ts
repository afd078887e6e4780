import { type Command, Option } from 'commander';
import { EVENT_TYPES } from '../../webhooks/events.ts';
import { addCall, addDisableAndEnable, callsApi, listsApi } from '../api-command.ts';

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
    ({ api, params, options: { url, event } }) =>
      api.call('PATCH /admin/webhooks/:id', { params, body: { url, events: event } }),
  );
  addCall(webhook, 'show <webhook>', 'show one', 'GET /admin/webhooks/:id');
  const whenDisabled = 'send it nothing; it misses the events meanwhile';
  addDisableAndEnable(webhook, '<webhook>', 'PATCH /admin/webhooks/:id', whenDisabled, 'send it events again');
  addCall(webhook, 'rotate <webhook>', 'replace its signing secret', 'POST /admin/webhooks/:id/secret');
  addCall(webhook, 'ping <webhook>', 'send it a test event', 'POST /admin/webhooks/:id/ping');
  addCall(webhook, 'resend <webhook>', 'send its failed deliveries again', 'POST /admin/webhooks/:id/resend');
  addCall(webhook, 'delete <webhook>', 'delete it and its deliveries', 'DELETE /admin/webhooks/:id');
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
  addCall(delivery, 'show <delivery-id>', 'show one, with its data', 'GET /admin/deliveries/:id');
  addCall(delivery, 'resend <delivery-id>', 'send one again now', 'POST /admin/deliveries/:id/resend');
}

export function addWebhookCommands(program: Command): void {
  addEndpointCommands(program.command('webhook').description('declare the endpoints that are sent events (admins)'));
  addDeliveryCommands(program.command('delivery').description('see and resend what was sent to them (admins)'));
}
