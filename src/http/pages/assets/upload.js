// Sends a form that holds a file, and shows a progress bar meanwhile. Without this the form works too, with no bar.
const POLL_MS = 200;

async function fetchPage(address, options) {
  return new DOMParser().parseFromString(await (await fetch(address, options)).text(), 'text/html');
}

/** The bar has no value until the server has the file. */
async function follow(bar) {
  while (bar.isConnected && !bar.hidden) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const fresh = await fetchPage(bar.dataset.address).catch(() => undefined);
    const value = fresh?.querySelector('progress')?.value;
    if (value > bar.value) bar.value = value;
  }
}

function showAnswer(page, picker) {
  const main = document.getElementById('main');
  main.replaceChildren(...page.querySelector('main').childNodes);
  // No page can choose a file for the user, so the picker that holds it stays.
  main.querySelector('[data-keeps-file] [type=file]')?.replaceWith(picker);
  scrollTo(0, 0);
}

function showBusy(form, busy) {
  form.querySelector('progress').hidden = !busy;
  for (const button of form.querySelectorAll('button')) button.disabled = busy;
}

document.addEventListener('change', ({ target: picker }) => {
  const { maxBytes, tooLarge } = picker.dataset;
  if (!maxBytes) return;
  picker.setCustomValidity(picker.files[0]?.size > maxBytes ? tooLarge : '');
  // Otherwise choosing it again, once it is smaller, would be no change.
  if (!picker.reportValidity()) picker.value = '';
});

document.addEventListener('submit', async (event) => {
  const form = event.target;
  const [picker, bar] = ['[type=file]', 'progress'].map((selector) => form.querySelector(selector));
  if (!picker) return;
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  showBusy(form, true);
  follow(bar);
  try {
    showAnswer(await fetchPage(form.getAttribute('action'), { method: 'POST', body }), picker);
  } catch {
    // A browser also refuses to send a file that was saved again after it was chosen.
    showBusy(form, false);
    picker.value = '';
    form.querySelector('[data-no-answer]').hidden = false;
  }
});
