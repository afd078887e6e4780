/** What surrounds every page: the navigation for the visitor's role, the search box and the title. */
import { CONSOLE_STYLESHEETS, LIVE_SCRIPT } from '../../http/pages/assets.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { BRAND, pageHeaders, preamble } from '../../http/pages/layout.ts';
import { signOutButton } from '../../identity/pages/visitor.ts';
import type { Page } from './page.ts';
import { NAVIGATION_GROUPS, type Screen, type Section } from './section.ts';

const ASSETS = html`${CONSOLE_STYLESHEETS.map(({ path }) => html`<link rel="stylesheet" href="${path}">`)}
  <script type="module" src="${LIVE_SCRIPT.path}"></script>`;

/** In the order in which it is shown. */
export function navigationFor({ site, visitor }: Page): NonNullable<Section['navigation']> {
  const links = site.sections.flatMap(({ roles, navigation = [] }) => (roles.includes(visitor.role) ? navigation : []));
  return NAVIGATION_GROUPS.flatMap((name) => links.filter(({ group }) => group === name));
}

function menu(page: Page, { parent }: Screen): Html {
  const links = navigationFor(page);
  const current = (parent?.path ?? page.here()).split('?')[0];
  const items = links.map(
    ({ group, label, path }, index) =>
      html`${index > 0 && group !== links[index - 1]?.group && html`<span>${group}</span>`}
      <a href="${path}" ${path === current && html`aria-current="page"`}>${label}</a>`,
  );
  return html`<button class="secondary" popovertarget="menu">Menu</button>
    <div id="menu" popover>
      <nav aria-label="Sections">${items}</nav>
      <div class="visitor"><div><strong>${page.visitor.name}</strong><small>${page.visitor.role}</small></div>${signOutButton(page.visit)}</div>
    </div>`;
}

function searchBox({ visit }: Page): Html {
  return html`<form role="search" method="get" action="/console/search">
    <input type="search" name="q" value="${visit.query('q')}" maxlength="255" required autocapitalize="none"
      spellcheck="false" aria-label="Search" placeholder="Search by user, order or code">
  </form>`;
}

function frame(page: Page, screen: Screen, notices: Content): Html {
  const { title, badge, lead, parent, tools, body } = screen;
  return html`${preamble(title, ASSETS)}
<body class="console ${navigationFor(page).length > 1 ? 'sidebar' : 'single'}">
  <a class="skip button" href="#main">Skip to content</a>
  <header>
    <a class="brand" href="/console">${BRAND}</a>
    ${menu(page, screen)}
  </header>
  <div class="content">
    <div class="top">${page.visitor.role === 'admin' && searchBox(page)}<button id="live" class="secondary" hidden>Live</button></div>
    <main id="main" data-address="${page.here()}">
      <header>
        <hgroup>
          ${parent && html`<p><a href="${parent.path}">${parent.label}</a></p>`}
          <div><h1>${title}</h1>${badge}</div>
          ${lead && html`<p>${lead}</p>`}
        </hgroup>
        ${tools && html`<div class="tools">${tools}</div>`}
      </header>
      <div id="notices">${notices}</div>
      ${body}
    </main>
  </div>
</body>
</html>`;
}

export function sendScreen(page: Page, screen: Screen, notices?: Content): void {
  page.visit.showDocument(frame(page, screen, notices), pageHeaders({ live: true }));
}
