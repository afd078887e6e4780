/** The system's Chromium, started once for a process. */
import { chromium } from 'playwright-core';
import tap from 'tap';
import { findProgram, installAdvice } from '../../src/basics/programs.ts';

let browser;

tap.teardown(async () => (await browser)?.close());

function launch() {
  const executablePath = findProgram('chromium');
  if (!executablePath) throw new Error(`Chromium was not found. ${installAdvice('chromium')}`);
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
  return chromium.launch({ executablePath, args });
}

/** A tab with cookies of its own. Scripts are off, since every page must work without them. */
export async function openPage(t, options = {}) {
  browser ??= launch();
  const context = await (await browser).newContext({ javaScriptEnabled: false, ...options });
  t.teardown(() => context.close());
  return context.newPage();
}

/** Fills in the sign-in page that the tab shows. */
export async function fillSignIn(page, { name, password }) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Password').fill(password);
  await page.getByRole('button', { name: 'Sign in' }).click();
}

/** Does what a person does with an authorization URL: signs in if asked to, and allows. */
export async function approveInBrowser(page, url, user) {
  await page.goto(String(url));
  if (new URL(page.url()).pathname === '/sign-in') await fillSignIn(page, user);
  await page.getByRole('button', { name: 'Allow' }).click();
}
