// Fetches a live page again every few seconds, and swaps in whatever has changed.
const REFRESH_MS = 5000;
const toggle = document.getElementById('live');
const main = document.getElementById('main');
let paused = false;

function report(state) {
  toggle.textContent = state;
  toggle.dataset.state = state;
  toggle.title = paused ? 'Resume updates' : 'Pause updates';
}

function isEdited(field) {
  if (field.type === 'checkbox') return field.checked !== field.defaultChecked;
  if (!field.options) return field.value !== field.defaultValue;
  return (
    field.selectedIndex !==
    Math.max(
      0,
      [...field.options].findIndex((option) => option.defaultSelected),
    )
  );
}

/** Nothing is replaced under someone's hands. */
function isInUse() {
  const selection = getSelection();
  const fields = [...main.querySelectorAll('input, select, textarea')].filter((field) => field.checkVisibility());
  return (
    main.querySelector(':popover-open, dialog[open], form [role=alert], select:focus') !== null ||
    fields.some(isEdited) ||
    (!selection.isCollapsed && selection.containsNode(main, true))
  );
}

const reportLive = () => report(paused || isInUse() ? 'Paused' : 'Live');

/** What tells a control from every other, so that the focus never moves to another row's button. */
function identityOf(element) {
  const about = ['action', 'subject'].map((name) => element.form?.elements[name]?.value);
  return [...['id', 'name', 'href', 'popovertarget'].map((name) => element.getAttribute(name)), ...about].join();
}

/** Leaves in place whatever has not changed. */
function update(old, fresh) {
  if (old.id === 'notices' || old.isEqualNode(fresh)) return;
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  if (olds.length !== freshes.length || !old.cloneNode().isEqualNode(fresh.cloneNode())) old.replaceWith(fresh);
  else for (const [index, child] of olds.entries()) update(child, freshes[index]);
}

const badgesOf = (root) => [...root.querySelectorAll('.badge')].map((badge) => badge.textContent).join();

function show(fresh) {
  const focused = main.contains(document.activeElement) ? identityOf(document.activeElement) : undefined;
  // What an action reported may no longer be so. A secret stays, since it cannot be fetched again.
  if (badgesOf(main) !== badgesOf(fresh) && !main.querySelector('[data-once]')) {
    document.getElementById('notices').replaceChildren();
  }
  const [olds, freshes] = [[...main.children], [...fresh.children]];
  for (const [index, child] of freshes.entries()) olds[index] ? update(olds[index], child) : main.append(child);
  for (const child of olds.slice(freshes.length)) child.remove();
  if (focused === undefined || identityOf(document.activeElement) === focused) return;
  document.activeElement.blur();
  const controls = [...main.querySelectorAll('a, button, input, select')];
  controls.find((control) => identityOf(control) === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const signal = AbortSignal.timeout(4 * REFRESH_MS);
  const response = await fetch(main.dataset.address, { redirect: 'manual', signal });
  if (!response.ok) return report(response.type === 'opaqueredirect' ? 'Signed out' : 'Out of date');
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (!paused && !isInUse()) show(fresh.getElementById('main'));
  reportLive();
}

async function keepFresh() {
  if (!paused && !document.hidden) await refresh().catch(() => report('Offline'));
  setTimeout(keepFresh, REFRESH_MS);
}

if (main.querySelector('[data-live]')) {
  toggle.hidden = false;
  toggle.addEventListener('click', () => {
    paused = !paused;
    reportLive();
  });
  // A second click must find the form that the first one sent.
  addEventListener('submit', () => {
    paused = true;
    reportLive();
  });
  for (const type of ['toggle', 'input', 'selectionchange', 'focusin']) {
    document.addEventListener(type, () => toggle.dataset.state === 'Live' && reportLive(), true);
  }
  reportLive();
  setTimeout(keepFresh, REFRESH_MS);
}

// A browser may keep this very page for Back.
addEventListener('pagehide', () => main.querySelector('[data-once]')?.remove());
