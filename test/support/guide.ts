/**
 * Follows a guide by running its own code blocks in order, so that the page is the only copy of its commands.
 * The words after a fence's language, which readers do not see, say what to do with the block:
 *
 *     sh               Run it. Every command must succeed. All blocks share one bash, with its variables and folder.
 *     sh fails         Run it. It must fail.
 *     sh background    Start it and go on, as a reader does in another terminal.
 *     sh skip          It cannot be run here.
 *     text output      The shell block before it prints these lines. `…` stands for any text.
 *     yaml file=NAME   Write it to that file, whatever its language. The page must tell the reader the name.
 *
 * Any other block is only for reading.
 */
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { temporaryDirectory } from './cli.ts';
import { ADMIN_TOKEN, startServer } from './server.ts';
import { startShell } from './shell.ts';

const HEADING_OR_BLOCK = /^#+ (?<heading>[^\n]+)|^(?<indent> *)```(?<info>[^\n]*)\n(?<body>.*?)^\k<indent>```$/gms;

function readSteps(page) {
  return [...page.matchAll(HEADING_OR_BLOCK)].map(({ groups: { heading, indent, info, body } }) => {
    if (heading) return { heading };
    const [language, mark = ''] = info.split(' ');
    return { language, mark, text: body.replace(new RegExp(`^${indent}`, 'gm'), '') };
  });
}

/** Matches the lines however their columns are padded. */
function outputPattern(text) {
  const literal = text.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(literal.replace(/\s+/g, '\\s+').replaceAll('…', '.*?'), 's');
}

/** Makes the package importable and its commands runnable below `home`, as `npm install` would. */
function linkPackage(home) {
  const commands = join(home, 'node_modules/.bin');
  mkdirSync(commands, { recursive: true });
  symlinkSync(PACKAGE_ROOT, join(home, 'node_modules/leasehold'));
  for (const [name, main] of Object.entries(JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')).bin)) {
    const script = `#!/bin/sh\nexec '${process.execPath}' '${join(PACKAGE_ROOT, main)}' "$@"\n`;
    writeFileSync(join(commands, name), script, { mode: 0o755 });
  }
  return commands;
}

/**
 * `path` is from the repository's root. The reader starts in an empty folder, as the admin of `server`: by default a new
 * one, and none if it is `null`. `replace` maps the page's placeholders to real values, and may be added to later.
 */
export async function openGuide(t, path, { server = undefined, env = {}, replace = {} } = {}) {
  if (server === undefined) server = await startServer(t);
  const page = readFileSync(resolve(PACKAGE_ROOT, path), 'utf8');
  const steps = readSteps(page);
  const home = temporaryDirectory(t);
  const folder = join(home, 'work');
  mkdirSync(folder);
  const shell = startShell(t, folder, {
    PATH: `${linkPackage(home)}:${process.env.PATH}`,
    HOME: home,
    LEASEHOLD_DATA_DIR: join(home, 'data'),
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
    ...(server && { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: ADMIN_TOKEN }),
    ...env,
  });
  if (server) replace = { 'http://127.0.0.1:7070': server.url, ...replace };
  let lastBlock;

  async function writeFile(name, text) {
    t.ok(page.replaceAll(`file=${name}`, '').includes(name), `the page names ${name}`);
    const file = resolve((await shell.run('pwd')).trim(), name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }

  async function take({ language, mark, text: written }) {
    const text = Object.entries(replace).reduce((result, [from, to]) => result.replaceAll(from, () => to), written);
    if (mark.startsWith('file=')) return writeFile(mark.slice('file='.length), text);
    if (mark === 'output') {
      await shell.printed(outputPattern(text), lastBlock);
      return t.pass(`it prints ${written.split('\n')[0]}`);
    }
    if (mark === 'skip' || (language !== 'sh' && !mark)) return;
    const run = { '': shell.run, fails: shell.runFailing, background: shell.start }[mark];
    if (!run) throw new Error(`${path} has a block with the unknown mark "${mark}"`);
    lastBlock = { from: shell.output().length, seconds: mark === 'background' ? 30 : 1 };
    await run(text);
    t.pass(written.split('\n')[0]);
  }

  /** Removes the steps before the next heading that begins with these words, and returns them. */
  function stepsUntil(words) {
    const end = steps.findIndex(({ heading }) => heading?.startsWith(words));
    if (end < 0) throw new Error(`The rest of ${path} has no heading "${words}"`);
    return steps.splice(0, end);
  }

  async function follow(someSteps) {
    const from = shell.output().length;
    for (const step of someSteps.filter(({ heading }) => !heading)) await take(step);
    return shell.output().slice(from);
  }

  return {
    server,
    folder,
    replace,
    /** Runs a command of the test's own in the reader's shell, and resolves to what it printed. */
    sh: shell.run,
    printed: shell.printed,
    /** These go on from where the last call stopped, and resolve to what was printed meanwhile. */
    runUntil: (heading) => follow(stepsUntil(heading)),
    runNextBlock: () => follow(steps.splice(0, steps.findIndex(({ heading }) => !heading) + 1)),
    runToEnd: () => follow(steps.splice(0)),
    skipUntil: (heading) => void stepsUntil(heading),
  };
}
