// Fetches the page again every few seconds, and swaps in the parts that are marked as live.
const REFRESH_MS = 5000;
const toggle = document.getElementById('live');
const regions = () => [...document.querySelectorAll('[data-live]')];
let paused = false;

function report(state) {
  toggle.textContent = state;
  toggle.dataset.state = state;
  toggle.title = paused ? 'Resume updates' : 'Pause updates';
}

/** Nothing is replaced under someone's hands. */
function isInUse(region) {
  const selection = getSelection();
  return (
    region.querySelector(':focus, :popover-open, [open]') !== null ||
    (!selection.isCollapsed && selection.containsNode(region, true))
  );
}

async function refresh() {
  const { address } = document.getElementById('main').dataset;
  const response = await fetch(address, { redirect: 'manual', signal: AbortSignal.timeout(4 * REFRESH_MS) });
  if (paused) return;
  if (!response.ok) return report(response.type === 'opaqueredirect' ? 'Signed out' : 'Out of date');
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  for (const region of regions()) {
    if (!isInUse(region)) region.replaceWith(fresh.getElementById(region.id) ?? region);
  }
  report('Live');
}

async function keepFresh() {
  if (!paused && !document.hidden) await refresh().catch(() => report('Offline'));
  setTimeout(keepFresh, REFRESH_MS);
}

if (regions().length > 0) {
  toggle.hidden = false;
  toggle.addEventListener('click', () => {
    paused = !paused;
    report(paused ? 'Paused' : 'Live');
  });
  report('Live');
  setTimeout(keepFresh, REFRESH_MS);
}
