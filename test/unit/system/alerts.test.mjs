import { expect, test } from 'vitest';
import { alertProgram } from '../../../src/system/alerts';

const alert = { title: '-t', body: `"'; $(calc) \`x\`\nnext` };
const body = `"'; $(calc) \`x\` next`;

test("on Windows the words travel in variables, to the system's own PowerShell", () => {
  const { command, args, env } = alertProgram(alert, { SystemRoot: 'D:\\Win' }, 'win32');
  expect(command).toBe('D:\\Win\\System32\\WindowsPowerShell\\v1.0\\powershell.exe');
  expect(args.join(' ')).not.toContain('calc');
  expect(env).toEqual({ DOTCRAFT_ALERT_TITLE: '-t', DOTCRAFT_ALERT_BODY: body });
});

test('on macOS they are arguments of the script, after its options', () => {
  expect(alertProgram(alert, {}, 'darwin').args.slice(-3)).toEqual(['--', '-t', body]);
});
