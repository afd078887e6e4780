import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { Job, JobSummary } from '../../jobs/views.ts';
import { LEASEHOLD_USER_ID } from '../../reservations/own-user.ts';
import { bedsOrKeys, JOBS, jobLink } from '../lab/parts.ts';
import { segments } from '../shell/bars.ts';
import type { QueryOf } from '../shell/calls.ts';
import type { Choice, ControlOf } from '../shell/controls.ts';
import { dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, empty, facts, link, live, panel, path, table } from '../shell/parts.ts';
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

function nextStep({ detail, fix }: JobSummary): Content {
  return fix && html`<div class="notice warn"><p>${detail}</p><p><strong>Next step:</strong> ${fix}</p></div>`;
}

async function unknownJobsPanel(page: Page): Promise<Content> {
  const { rows, next } = await page.list('GET /jobs', {
    query: { status: 'unknown', limit: 3, cursor: undefined },
  });
  const each = rows.map(
    (job) => html`<div class="doubt"><p>${jobLink(job.job_id)} on ${target(job)}</p>${nextStep(job)}</div>`,
  );
  return (
    rows.length > 0 && panel('Outcome unknown', each, { tools: next && link(`${JOBS.path}?status=unknown`, 'See all') })
  );
}

async function showAll(page: Page): Promise<Screen> {
  const status = page.query('status');
  const query: QueryOf<'GET /jobs'> = status === 'unfinished' ? { unfinished: true } : { status };
  const listing = table(
    await page.list('GET /jobs', { query }),
    {
      Job: (job) => jobLink(job.job_id),
      Status: (job) => [badge(job.status), status && job.fix && html`<small>${job.fix}</small>`],
      On: target,
      Executor: (job) => job.executor,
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

function submitter({ visitor }: Page, { user_id }: Job): Content {
  if (user_id === visitor.userId) return 'You';
  if (user_id === LEASEHOLD_USER_ID) return 'Leasehold';
  return visitor.role === 'admin' ? link(path`/console/users/${user_id}`, code(user_id)) : code(user_id);
}

async function showOne(page: Page): Promise<Screen> {
  const job = await page.read('GET /jobs/:id', { params: page.id() });
  const details = facts({
    Job: code(job.job_id),
    On: target(job),
    Run: job.run_id !== null && code(job.run_id),
    'Submitted by': submitter(page, job),
    Submitted: moment(job.created_at),
    Deadline: job.deadline_at && moment(job.deadline_at),
    Ended: job.ended_at && moment(job.ended_at),
    Attempts: job.attempts,
    'What happened last': !job.fix && job.detail,
  });
  return {
    title: `Job for ${job.executor}`,
    parent: JOBS,
    badge: live('status', badge(job.status)),
    tools: live('tools', html`<div class="tools">${tools(page, job)}</div>`),
    body: live('job', [
      nextStep(job),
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
