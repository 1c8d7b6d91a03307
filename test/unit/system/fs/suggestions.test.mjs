import { expect, test } from 'vitest';
import { suggestCheck } from '../../../../src/system/fs/suggestions';
import { sandbox } from '../../../support/fixtures.mjs';

const manifest = script => JSON.stringify({ scripts: { test: script } }, null, 2);

test.each([
  [{ 'package.json': `\uFEFF${manifest('mocha').replaceAll('\n', '\r\n')}` }, 'npm test'],
  [{ 'package.json': manifest('vitest'), 'pnpm-lock.yaml': '' }, 'pnpm test'],
  [{ 'package.json': manifest('echo "Error: no test specified" && exit 1') }, undefined],
  [{ 'package.json': '{', Makefile: 'all:\n\tcc\ntest: all\n\t./t\n' }, 'make test'],
  [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, 'uv run pytest'],
  [{ 'pyproject.toml': '[project]' }, undefined],
])('%j suggests the check %s', (files, command) => {
  expect(suggestCheck(sandbox().folder('project', files))?.command).toBe(command);
});
