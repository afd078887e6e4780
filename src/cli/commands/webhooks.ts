import type { Command, Option } from 'commander';
import { EVENT_TYPES } from '../../webhooks/events.ts';
import { addCall, addDisableAndEnable, addList, argument, option, required } from '../route-command.ts';

const events = (description: string): Option => option('--event <event...>', description).choices(EVENT_TYPES);

function addEndpointCommands(webhook: Command): void {
  addCall(webhook, 'create <name>', 'declare an endpoint, and print its signing secret', 'POST /admin/webhooks', {
    name: argument,
    url: required('--url <url>', 'where events are posted'),
    events: events('what it is sent; the default is everything'),
  });
  addList(
    webhook,
    'list',
    'list endpoints, with their pending and failed deliveries, counted up to 1,000',
    'GET /admin/webhooks',
    ['name', 'url', 'disabled', 'paused', 'pending', 'failed'],
  );
  addCall(
    webhook,
    'update <webhook>',
    'move it, with its pending deliveries, or choose its events',
    'PATCH /admin/webhooks/:id',
    { url: option('--url <url>', 'where events are posted'), events: events('what it is sent from now on') },
  );
  addCall(webhook, 'show <webhook>', 'show one', 'GET /admin/webhooks/:id');
  const whenDisabled = 'send it nothing; it misses new events, and pending deliveries fail as they fall due';
  addDisableAndEnable(
    webhook,
    '<webhook>',
    'PATCH /admin/webhooks/:id',
    whenDisabled,
    'send it events again, after disable or a 410',
  );
  addCall(
    webhook,
    'rotate <webhook>',
    'replace its signing secret; the former one also signs for a day',
    'POST /admin/webhooks/:id/secret',
  );
  addCall(webhook, 'ping <webhook>', 'send it a test event', 'POST /admin/webhooks/:id/ping');
  addCall(
    webhook,
    'resend <webhook>',
    'send its oldest 10,000 failed deliveries again',
    'POST /admin/webhooks/:id/resend',
  );
  addCall(webhook, 'delete <webhook>', 'delete it and its deliveries', 'DELETE /admin/webhooks/:id');
}

function addDeliveryCommands(delivery: Command): void {
  addList(
    delivery,
    'list',
    'list deliveries, the newest first',
    'GET /admin/deliveries',
    ['delivery_id', 'webhook', 'type', 'status', 'attempts', 'detail'],
    {
      webhook: option('--webhook <webhook>', 'only those of this endpoint'),
      status: option('--status <status>', 'pending, delivered or failed'),
    },
  );
  addCall(delivery, 'show <delivery-id>', 'show one, with its data', 'GET /admin/deliveries/:id');
  addCall(
    delivery,
    'resend <delivery-id>',
    'send one again now, whatever its status, with all its retries',
    'POST /admin/deliveries/:id/resend',
  );
}

export function addWebhookCommands(program: Command): void {
  addEndpointCommands(program.command('webhook').description('declare the endpoints that are sent events (admins)'));
  addDeliveryCommands(program.command('delivery').description('see and resend what was sent to them (admins)'));
}
