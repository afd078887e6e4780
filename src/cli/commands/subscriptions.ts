import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { AnswerOf, BodyOf, QueryOf } from '../../client/routes.ts';
import { GATEWAY_VARIABLES } from '../../settings/variables.ts';
import { CLIENT_TYPES, type Documents, feedPath } from '../../subscriptions/feed.ts';
import { callsApi, type Invocation } from '../api-command.ts';
import { cannotRead } from '../files.ts';
import { record } from '../output.ts';
import { addList, option } from '../route-command.ts';

/** A document is served byte for byte, so a byte-order mark stays and what is not UTF-8 is refused. */
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

const USER = option('--user <user>', "a user's name or id");
const LABEL = option('--label <label>', 'a bare label');

function withDocuments(command: Command): Command {
  for (const client of CLIENT_TYPES) {
    command.option(`--${client} <file>`, `the document for ${client} clients, or - for standard input`);
  }
  return command;
}

type RecordsRoute = `${'GET' | 'DELETE'} /admin/subscription-records`;
type Subscriber = Pick<
  BodyOf<'POST /admin/subscriptions'> | QueryOf<'GET /admin/subscriptions' | RecordsRoute>,
  'user_id' | 'label'
>;

function subscriberOf({ options }: Invocation): Subscriber {
  if ((options.user === undefined) === (options.label === undefined)) throw new Error('Give either --user or --label.');
  return { user_id: options.user, label: options.label };
}

/** The subscription named by the argument, or else by `--user` or `--label`. */
async function findSubscription(call: Invocation): Promise<{ id: string }> {
  const { api, argument, typed } = call;
  const name = typed.user ?? typed.label;
  if (!argument === (name === undefined)) throw new Error("Give one of a subscription's id, --user and --label.");
  if (argument) return { id: argument };
  const [found] = (await api.call('GET /admin/subscriptions', { query: subscriberOf(call) })).subscriptions;
  if (found) return { id: found.subscription_id };
  throw new Error(`"${name}" has no subscription. See: leasehold subscription list`);
}

async function readDocuments({ options }: Invocation): Promise<Documents> {
  const given = CLIENT_TYPES.filter((client) => options[client] !== undefined);
  if (given.length === 0)
    throw new Error(`Give a document: ${CLIENT_TYPES.map((type) => `--${type} FILE`).join(', ')}`);
  const documents: Documents = {};
  let input: Buffer | undefined;
  for (const client of given) {
    const file: string = options[client];
    if (file === '-') input ??= await buffer(process.stdin);
    const bytes = file === '-' && input ? input : await readFile(file).catch(cannotRead(file));
    try {
      documents[client] = UTF8.decode(bytes);
    } catch {
      throw new Error(`The document for --${client} is not UTF-8 text. Save it as UTF-8.`);
    }
  }
  return documents;
}

function showKey({ subscription_id, key }: AnswerOf<'POST /admin/subscriptions'>): string {
  const paths = CLIENT_TYPES.map((client) => [`${client} path`, feedPath(client, key)]);
  return `${record({ subscription_id, key, ...Object.fromEntries(paths) })}\nThe key is shown only this once.`;
}

function addAdminCommands(parent: Command): void {
  const about = (name: string, description: string): Command =>
    parent.command(name).description(description).addOption(USER).addOption(LABEL);

  callsApi(
    withDocuments(about('create', 'make a subscription for a user or a bare label')),
    async (call) =>
      call.api.call('POST /admin/subscriptions', {
        body: { ...subscriberOf(call), documents: await readDocuments(call) },
      }),
    showKey,
  );
  addList(parent, 'list', 'list subscriptions, the newest first', 'GET /admin/subscriptions', [
    'subscription_id',
    'name',
    'user_id',
    'clients',
    'created_at',
  ]);
  callsApi(
    about('show [id]', 'show one; --json adds its documents'),
    async (call) => call.api.call('GET /admin/subscriptions/:id', { params: await findSubscription(call) }),
    ({ documents: _, ...fields }) => record(fields),
  );
  callsApi(withDocuments(about('set-documents [id]', 'replace every document with those given')), async (call) =>
    call.api.call('PUT /admin/subscriptions/:id/documents', {
      params: await findSubscription(call),
      body: { documents: await readDocuments(call) },
    }),
  );
  callsApi(
    about('reset [id]', 'issue a new key, and end the old one'),
    async (call) => call.api.call('POST /admin/subscriptions/:id/reset', { params: await findSubscription(call) }),
    showKey,
  );
  callsApi(about('delete [id]', 'end a subscription; its label can never be used again'), async (call) =>
    call.api.call('DELETE /admin/subscriptions/:id', { params: await findSubscription(call) }),
  );
  addList(
    parent,
    'records',
    'list the latest fetches',
    'GET /admin/subscription-records',
    ['occurred_at', 'name', 'client', 'client_ip', 'user_agent'],
    { user_id: USER, label: [LABEL, (call) => subscriberOf(call).label] },
  );
  callsApi(about('delete-records', 'delete the listed fetches'), (call) =>
    call.api.call('DELETE /admin/subscription-records', { query: subscriberOf(call) }),
  );
}

const GATEWAY_HELP = [
  '\nSettings, from the environment:',
  ...Object.entries(GATEWAY_VARIABLES).map(
    ([name, [byDefault, meaning]]) => `  ${name} (${byDefault})\n    ${meaning}`,
  ),
].join('\n');

function addGatewayCommands(gateway: Command): void {
  const actions = () => import('./subscriptions-gateway.ts');
  gateway.addHelpText('after', GATEWAY_HELP).action(async () => (await actions()).runGateway());
  gateway
    .command('set-aside')
    .description('list the events that the main server did not take')
    .action(async () => (await actions()).showSetAside());
  gateway
    .command('resend')
    .description('send those events again, and exit with 1 if any remain')
    .action(async () => (await actions()).resendSetAside());
}

export function addSubscriptionCommands(program: Command): void {
  addAdminCommands(program.command('subscription').description('manage feeds, and see who fetched them'));
  addGatewayCommands(program.command('gateway').description('serve the feeds while the main server is down'));
}
