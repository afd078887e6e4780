import { isRefusal } from '../../basics/refusals.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { Job, JobSummary } from '../../jobs/views.ts';
import { LEASEHOLD_USER_ID } from '../../reservations/own-user.ts';
import { bedsOrKeys, JOBS, jobLink } from '../lab/parts.ts';
import { segments } from '../shell/bars.ts';
import type { QueryOf } from '../shell/calls.ts';
import type { Choice, ControlOf } from '../shell/controls.ts';
import { dialog } from '../shell/forms.ts';
import { userLink } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, empty, facts, link, live, panel, path, table } from '../shell/parts.ts';
import { withBedNames } from '../shell/plain-words.ts';
import { recordAction } from '../shell/records.ts';
import type { Screen, SectionRoute } from '../shell/section.ts';
import { duration, moment, relative } from '../shell/times.ts';

const STATUSES: Choice[] = [
  ['', 'all'],
  ...['unfinished', 'unknown', 'failed', 'fenced'].map((each): Choice => [each, each]),
];

const REASON = {
  name: 'reason',
  label: 'Reason',
  hint: 'What you found on the executor.',
} satisfies ControlOf<'POST /jobs/:id/dispose'>;

const target = ({ authorization_id, keys }: JobSummary): Content =>
  authorization_id ? 'A licence seat' : bedsOrKeys(keys);

/** The API's advice ends with a command, where a page has a button. */
function adviceFor({ visitor }: Page, job: JobSummary & { may_dispose?: boolean }): string | undefined {
  const mayDispose = job.may_dispose ?? visitor.role === 'admin';
  const step = mayDispose ? 'dispose of the job.' : 'ask the owner or an admin to dispose of the job.';
  return job.fix?.replace(/have the owner or an admin run: .*/, step);
}

function nextStep(page: Page, job: JobSummary): Content {
  return (
    job.fix &&
    html`<div class="notice warn"><p>${withBedNames(job.detail ?? '')}</p><p><strong>Next step:</strong> ${adviceFor(page, job)}</p></div>`
  );
}

/** Only admins learn each other user's name. */
async function readUserNames(page: Page, ids: readonly string[]): Promise<(id: string) => Content> {
  const known = new Map<string, Content>([
    [page.visitor.userId, 'You'],
    [LEASEHOLD_USER_ID, 'Leasehold'],
  ]);
  for (const id of page.visitor.role === 'admin' ? ids : []) {
    if (known.has(id)) continue;
    const user = await page.call('GET /admin/users/:id', { params: { id } });
    known.set(id, isRefusal(user) ? 'A deleted user' : userLink(id, user.name));
  }
  return (id) => known.get(id) ?? 'Another user';
}

async function unknownJobsPanel(page: Page): Promise<Content> {
  const { rows, next } = await page.list('GET /jobs', {
    query: { status: 'unknown', limit: 3, cursor: undefined },
  });
  const each = rows.map(
    (job) => html`<div class="doubt"><p>${jobLink(job.job_id)} on ${target(job)}</p>${nextStep(page, job)}</div>`,
  );
  return (
    rows.length > 0 && panel('Outcome unknown', each, { tools: next && link(`${JOBS.path}?status=unknown`, 'See all') })
  );
}

async function showAll(page: Page): Promise<Screen> {
  const status = page.query('status');
  const query: QueryOf<'GET /jobs'> = status === 'unfinished' ? { unfinished: true } : { status };
  const found = await page.list('GET /jobs', { query });
  const nameOf = await readUserNames(
    page,
    found.rows.map((job) => job.user_id),
  );
  const listing = table(
    found,
    {
      Job: (job) => jobLink(job.job_id),
      Status: (job) => [badge(job.status), status && job.fix && html`<small>${adviceFor(page, job)}</small>`],
      On: target,
      Executor: (job) => job.executor,
      By: (job) => nameOf(job.user_id),
      Submitted: (job) => relative(page.now, job.created_at),
      Took: (job) => job.ended_at && duration(Date.parse(job.ended_at) - Date.parse(job.created_at)),
    },
    status
      ? empty('No job has this status')
      : empty('No jobs yet', 'A run sends jobs to what it holds. Each is sent only while its lease is current.'),
  );
  return {
    title: JOBS.label,
    lead: page.visitor.role === 'admin' ? "Everyone's jobs, the newest first." : 'Your jobs, the newest first.',
    tools: segments(page, 'status', STATUSES, status ?? ''),
    body: live('jobs', [!status && !page.query('cursor') && (await unknownJobsPanel(page)), listing]),
  };
}

function tools(page: Page, { status, user_id, may_dispose }: Job): Content {
  const dispose = (): Html =>
    dialog(page, {
      action: 'dispose',
      label: 'Dispose',
      title: 'End this job on record?',
      text: 'This does not stop it on the executor, and its bed can go to the next run. Look there first.',
      tone: 'danger',
      fields: [REASON],
    });
  return [
    status === 'queued' &&
      (user_id === page.visitor.userId || page.visitor.role === 'admin') &&
      dialog(page, { action: 'cancel', label: 'Cancel job', text: 'It will not be sent.' }),
    may_dispose && dispose(),
  ];
}

async function showOne(page: Page): Promise<Screen> {
  const job = await page.read('GET /jobs/:id', { params: page.id() });
  const [, disposer, reason] = /^Disposed of by (usr_\w+): (.*)/s.exec(job.detail ?? '') ?? [];
  const nameOf = await readUserNames(page, [job.user_id, disposer ?? job.user_id]);
  const details = facts({
    Job: code(job.job_id),
    On: target(job),
    Run: job.run_id !== null && code(job.run_id),
    'Submitted by': nameOf(job.user_id),
    Submitted: moment(job.created_at),
    Deadline: job.deadline_at && moment(job.deadline_at),
    Ended: job.ended_at && moment(job.ended_at),
    Attempts: job.attempts,
    'Disposed of by': disposer !== undefined && nameOf(disposer),
    'What happened last': !job.fix && (reason ?? (job.detail && withBedNames(job.detail))),
  });
  return {
    title: `Job for ${job.executor}`,
    parent: JOBS,
    badge: badge(job.status),
    tools: tools(page, job),
    body: live('job', [
      nextStep(page, job),
      panel('Details', details),
      job.result !== null &&
        panel('Result', html`<pre class="result" tabindex="0">${JSON.stringify(job.result, null, 2)}</pre>`),
    ]),
  };
}

export async function jobsSummary(page: Page, limit: number): Promise<Html> {
  const { rows } = await page.list('GET /jobs', { query: { unfinished: true, limit, cursor: undefined } });
  const summary = table(
    { rows },
    {
      Executor: (job) => link(path`/console/jobs/${job.job_id}`, job.executor),
      Status: (job) => badge(job.status),
      On: target,
      Submitted: (job) => relative(page.now, job.created_at),
    },
    empty('No job is unfinished', 'Those that are queued, running or in doubt show here.'),
  );
  return panel('Unfinished jobs', summary, { tools: link(JOBS.path, 'All jobs') });
}

export const jobs: SectionRoute[] = [
  { path: JOBS.path, show: showAll },
  {
    path: `${JOBS.path}/:id`,
    show: showOne,
    actions: {
      cancel: recordAction('POST /jobs/:id/cancel', 'The job is cancelled.'),
      dispose: {
        done: 'The job is disposed of.',
        run: (page) =>
          page.call('POST /jobs/:id/dispose', {
            params: page.id(),
            body: { reason: page.visit.field(REASON.name) },
          }),
      },
    },
  },
];
