// How each agent's tools spell a scripted step. An agent is known by a tool that only it offers its model.

export type Call = [tool: string, input: object];

export interface Steps {
  read(file: string): Call;
  edit(edit: { file: string; from: string; to: string; all?: boolean }): Call;
  write(write: { file: string; content: string }): Call;
  run(command: string): Call;
  remove(file: string): Call;
  move(move: { file: string; to: string; line: string }): Call;
}
type Tools = Omit<Steps, 'remove' | 'move'>;

const quoted = (word: string) => `'${word}'`;

const withShellMoves = (tools: Tools): Steps => ({
  remove: file => tools.run(`rm ${quoted(file)}`),
  move: ({ file, to }) => tools.run(`mv ${quoted(file)} ${quoted(to)}`),
  ...tools,
});

const geminiTools: Tools = {
  read: file_path => ['read_file', { file_path }],
  edit: ({ file, from, to, all }) => [
    'replace',
    { file_path: file, old_string: from, new_string: to, instruction: 'Make the change', allow_multiple: all },
  ],
  write: ({ file, content }) => ['write_file', { file_path: file, content }],
  run: command => ['run_shell_command', { command, description: 'Run it' }],
};

const qwenTools: Tools = {
  ...geminiTools,
  edit: ({ file, from, to, all }) => ['edit', { file_path: file, old_string: from, new_string: to, replace_all: all }],
  run: command => ['run_shell_command', { command, description: 'Run it', is_background: false }],
};

const claudeTools: Tools = {
  read: file_path => ['Read', { file_path }],
  edit: ({ file, from, to, all }) => ['Edit', { file_path: file, old_string: from, new_string: to, replace_all: all }],
  write: ({ file, content }) => ['Write', { file_path: file, content }],
  run: command => ['Bash', { command, description: 'Run it' }],
};

const openCodeTools = (pathField: string, run: Steps['run']): Tools => ({
  read: file => ['read', { [pathField]: file }],
  edit: ({ file, from, to, all }) => ['edit', { [pathField]: file, oldString: from, newString: to, replaceAll: all }],
  write: ({ file, content }) => ['write', { [pathField]: file, content }],
  run,
});

const patch = (...lines: string[]): Call => [
  'exec_command',
  { cmd: ["apply_patch <<'END'", '*** Begin Patch', ...lines, '*** End Patch', 'END'].join('\n') },
];
const signed = (sign: string, text: string) =>
  text
    .replace(/\n$/, '')
    .split('\n')
    .map((line: string) => sign + line);
const codexTools: Steps = {
  read: file => ['exec_command', { cmd: `cat ${quoted(file)}` }],
  edit: ({ file, from, to }) => patch(`*** Update File: ${file}`, '@@', ...signed('-', from), ...signed('+', to)),
  write: ({ file, content }) => patch(`*** Add File: ${file}`, ...signed('+', content)),
  remove: file => patch(`*** Delete File: ${file}`),
  move: ({ file, to, line }) => patch(`*** Update File: ${file}`, `*** Move to: ${to}`, '@@', `-${line}`, `+${line}`),
  run: cmd => ['exec_command', { cmd, sandbox_permissions: 'require_escalated', justification: 'Run it' }],
};

/** The steps that an agent with these tools can take, each giving a tool's name and its arguments. */
export function stepsFor(names: string[]) {
  const has = (name: string) => names.includes(name);
  if (has('exec_command')) return codexTools;
  if (has('Read')) return withShellMoves(claudeTools);
  if (has('read_file')) return withShellMoves(has('replace') ? geminiTools : qwenTools);
  return withShellMoves(
    has('shell')
      ? openCodeTools('path', command => ['shell', { command }])
      : openCodeTools('filePath', command => ['bash', { command, description: 'Run it' }]),
  );
}
