import fs from 'node:fs';
import { expect, test } from 'vitest';
import { parseAgentSettings, AgentsFile } from '../../../../../src/runtime/agents/catalog/agentsFile';
import { sandbox } from '../../../../support/fixtures.mjs';

test('reads the same with a BOM, CRLF, comments and trailing commas, and keeps the last good settings', () => {
  const box = sandbox();
  const file = new AgentsFile(
    box.write('a.json', '\uFEFF{\r\n// mine\r\n"agents": {"x": {"command": "run", /* later */},},\r\n}'),
  );
  expect(file.read()).toEqual({ settings: { agents: { x: { command: 'run' } } } });
  box.write('a.json', '{\r\n"agents": {\r\n"x" {}}}');
  expect(file.read()).toEqual({
    settings: { agents: { x: { command: 'run' } } },
    error: `${file.path}, line 3: colon expected`,
  });
  fs.rmSync(file.path);
  expect(file.read()).toEqual({ settings: {} });
});

test.each([
  ['{"agents": {"x": {\n"command": "a",\n"args": "--acp"}}}', 'line 3: agents.x.args must be of type array'],
  ['{"agents": {\n"x": {}}}', 'line 2: agents.x.command must be of type string'],
  ['{"agents": {"x": {"command": "a",\n"env": {"A": "b\\u0000"}}}}', 'line 2: agents.x.env.A has a NUL character'],
  ['{"mcpServers": {\n"x": {"args": []}}}', 'line 2: mcpServers.x must have a "command" or a "url"'],
  ['{"mcpServers": {"x": {"url": "u",\n"disabled": "yes"}}}', 'line 2: mcpServers.x.disabled must be of type boolean'],
  ['[]', 'line 1: the top level must be of type object'],
])('names the line and the field of a mistake: %j', (text, message) => {
  expect(() => parseAgentSettings(text)).toThrow(message);
});
