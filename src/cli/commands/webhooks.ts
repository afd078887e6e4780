import { type Command, Option } from 'commander';
import { path } from '../../client/api.ts';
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
    ({ api, subject, options: { url, event } }) =>
      api.call('POST', '/admin/webhooks', { body: { name: subject, url, events: event } }),
  );
  listsApi(webhook.command('list').description('list endpoints, with their pending and failed deliveries'), {
    route: '/admin/webhooks',
    field: 'webhooks',
    columns: ['name', 'url', 'disabled', 'pending', 'failed'],
  });
  callsApi(
    webhook
      .command('update <webhook>')
      .description('move it, with its pending deliveries, or choose its events')
      .option('--url <url>')
      .addOption(eventOption('what it is sent from now on')),
    ({ api, subject, options: { url, event } }) =>
      api.call('PATCH', path`/admin/webhooks/${subject}`, { body: { url, events: event } }),
  );
  for (const [verb, method, ending, description, body] of [
    ['show', 'GET', '', 'show one'],
    ['disable', 'PATCH', '', 'send it nothing; it misses the events meanwhile', { disabled: true }],
    ['enable', 'PATCH', '', 'send it events again', { disabled: false }],
    ['rotate', 'POST', '/secret', 'replace its signing secret'],
    ['ping', 'POST', '/ping', 'send it a test event'],
    ['resend', 'POST', '/resend', 'send its failed deliveries again'],
    ['delete', 'DELETE', '', 'delete it and its deliveries'],
  ] as const) {
    callsApi(webhook.command(`${verb} <webhook>`).description(description), ({ api, subject }) =>
      api.call(method, path`/admin/webhooks/${subject}` + ending, { body }),
    );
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
      route: '/admin/deliveries',
      field: 'deliveries',
      columns: ['delivery_id', 'webhook', 'type', 'status', 'attempts', 'detail'],
      filter: async ({ options: { webhook, status } }) => ({ webhook, status }),
    },
  );
  callsApi(delivery.command('show <delivery-id>').description('show one, with its data'), ({ api, subject }) =>
    api.call('GET', path`/admin/deliveries/${subject}`),
  );
  callsApi(delivery.command('resend <delivery-id>').description('send one again now'), ({ api, subject }) =>
    api.call('POST', path`/admin/deliveries/${subject}/resend`),
  );
}

export function addWebhookCommands(program: Command): void {
  addEndpointCommands(program.command('webhook').description('declare the endpoints that are sent events (admins)'));
  addDeliveryCommands(program.command('delivery').description('see and resend what was sent to them (admins)'));
}
