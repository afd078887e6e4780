/** Turns sections into routes: the sign-in, the role, the action and then the page. */

import { isRefusal, REFUSALS, type Refusal, refuse } from '../../basics/refusals.ts';
import { readNow } from '../../db/sql.ts';
import type { Content } from '../../http/pages/html.ts';
import { pageHeaders } from '../../http/pages/layout.ts';
import { problem, success } from '../../http/pages/parts.ts';
import type { PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import { ACCOUNT_PATH, currentVisitor, sendToSignIn, signedIn } from '../../identity/pages/visitor.ts';
import { ROLES, type Role } from '../../identity/roles.ts';
import { navigationFor, sendScreen } from './frame.ts';
import { readNotices, withNotice } from './notices.ts';
import { Page, Refused, type Site } from './page.ts';
import { empty, link } from './parts.ts';
import { inPlainWords } from './plain-words.ts';
import { type Action, Redirect, Report, Reveal, type SectionRoute } from './section.ts';
import { mergeOrRefuse, wasOffered } from './stale.ts';

const NO_SUCH_PAGE = refuse('not_found', { detail: 'There is no such page.' });
const OTHER_ROLE = refuse('insufficient_scope', { detail: 'Your role does not open this page.' });
const FOR_ADMINS = refuse('insufficient_scope', { detail: 'That needs an admin. Nothing was changed.' });
const TITLES: Readonly<Record<number, string>> = { 403: 'Not allowed', 404: 'Not found' };

function showRefusal(page: Page, refusal: Refusal): Promise<void> {
  page.visit.refuse(refusal);
  const title = TITLES[REFUSALS[refusal.error][0]] ?? 'That did not work';
  return sendScreen(page, { title, body: empty(inPlainWords(refusal), link('/console', 'Go to the first page')) });
}

async function show(page: Page, route: SectionRoute, notices?: Content): Promise<void> {
  const answer = await route.show(page);
  if (answer instanceof Redirect) return page.visit.redirect(answer.path);
  if ('title' in answer)
    return sendScreen(page, answer, [notices, problem(page.failure && inPlainWords(page.failure))]);
  const file = { 'content-disposition': `attachment; filename="${answer.fileName}"`, 'content-type': answer.type };
  page.visit.answer = { headers: { ...pageHeaders({}), ...file }, body: answer.content };
}

/** Forms about one thing take turns, so that the second is checked against what the first has left. */
function runUnlessStale(page: Page, route: SectionRoute, action: Action): Promise<unknown> {
  const { visit, visitor, site } = page;
  const place = route.path === ACCOUNT_PATH ? visitor.userId : page.here();
  return site.store.inTurn(JSON.stringify([place, visit.field('action'), visit.field('subject')]), async () => {
    await route.show(page);
    return mergeOrRefuse(page) ?? action.run(page);
  });
}

async function act(page: Page, route: SectionRoute): Promise<void> {
  const action = new Map(Object.entries(route.actions ?? {})).get(page.visit.field('action'));
  if (!action) return showRefusal(page, NO_SUCH_PAGE);
  if (!page.offers(page.visit.field('action'))) return showRefusal(page, FOR_ADMINS);
  const outcome = await (wasOffered(page) ? runUnlessStale(page, route, action) : action.run(page));
  if (isRefusal(outcome)) {
    page.failure = outcome;
    page.visit.refuse(outcome);
    return show(page, route);
  }
  const secret = outcome instanceof Reveal ? outcome.content : undefined;
  if (outcome instanceof Report && !secret) return show(page, route, [success(action.done), outcome.content]);
  const { path, done = action.done } = outcome instanceof Redirect ? outcome : new Redirect(page.here());
  page.visit.redirect(await withNotice(page, path, done, secret));
}

export function consoleRoutes(site: Site): PageRoute[] {
  const { services, sections } = site;
  const open = (
    roles: readonly Role[],
    serve: (page: Page) => Promise<void> | void,
    supportActions?: readonly string[],
  ): ((visit: Visit) => Promise<void>) =>
    signedIn(services, async (visit, visitor) => {
      const page = new Page(site, visit, visitor, await readNow(services.db), supportActions);
      if (!roles.includes(visitor.role)) return showRefusal(page, OTHER_ROLE);
      try {
        await serve(page);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        if (error.refusal.error === 'invalid_token') return sendToSignIn(visit);
        await showRefusal(page, error.refusal);
      }
    });

  const hasOneOf = (roles: readonly Role[]) => async (visit: Visit) => {
    const visitor = await currentVisitor(services.db, visit);
    return visitor !== undefined && roles.includes(visitor.role);
  };

  const home = open(ROLES, (page) => page.visit.redirect(navigationFor(page)[0]?.path ?? ACCOUNT_PATH));
  return [
    { path: '/', get: async (visit) => visit.redirect('/console') },
    { path: '/console', get: home },
    { path: '/console/', get: home },
    { path: `${ACCOUNT_PATH}/`, get: open(ROLES, (page) => page.visit.redirect(ACCOUNT_PATH)) },
    ...['/console/*', `${ACCOUNT_PATH}/*`].map((path) => ({
      path,
      get: open(ROLES, (page) => showRefusal(page, NO_SUCH_PAGE)),
    })),
    ...sections.flatMap(({ roles, supportActions, routes }) =>
      routes.map((route) => ({
        path: route.path,
        bodyLimitBytes: route.bodyLimitBytes,
        takesFile: route.takesFile,
        mayUpload: route.takesFile || route.bodyLimitBytes ? hasOneOf(roles) : undefined,
        get: open(roles, async (page) => show(page, route, await readNotices(page)), supportActions),
        post: route.actions && open(roles, (page) => act(page, route), supportActions),
      })),
    ),
  ];
}
