import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { temporaryDirectory } from '../../support/cli.ts';
import { openGuide } from '../../support/guide.ts';

const block = (info, text) => `\`\`\`${info}\n${text}\n\`\`\``;

function guideOf(t, parts, options = { server: null }) {
  const path = join(temporaryDirectory(t), 'guide.md');
  writeFileSync(path, parts.join('\n\n'));
  return openGuide(t, path, options);
}

t.test('a page’s blocks run in order, in one shell, against a server', async (t) => {
  const page = [
    block('sh', '# not a heading\nNAME=ada; mkdir app; cd app'),
    'Save this as `hello.mjs`.',
    block('js file=hello.mjs', "import { Api } from 'leasehold/client';\nconsole.log(Api.name, 'PLACEHOLDER');"),
    block('sh skip', 'false'),
    block('sh fails', 'false\ntrue'),
    block('sh background', 'sleep 0.1; echo "ready   in $NAME time"; sleep 600'),
    block('text output', 'ready in … time'),
    '## Second',
    block('sh', 'node hello.mjs\nleasehold user create $NAME\nnpx leasehold user list'),
  ];
  const guide = await guideOf(t, page, { replace: { PLACEHOLDER: 'filled' } });
  t.notMatch(await guide.runUntil('Second'), /Api/);
  t.match(await guide.runToEnd(), /Api filled.*ada.*ada/s);
});

t.test('a page that is wrong fails its test', async (t) => {
  const follow = async (...parts) => (await guideOf(t, parts)).runToEnd();
  await t.rejects(follow(block('sh', 'false | cat\ntrue')), /did not end as expected/);
  await t.rejects(follow(block('sh fails', 'true')), /did not end as expected/);
  await t.rejects(follow(block('sh', 'echo one'), block('text output', 'two')), /Nothing printed/);
  await t.rejects(follow(block('sh skipp', 'true')), /unknown mark/);
});
