import { killProcess } from './descendants';
import { shellDialect, windowsProgram, type Program } from './programs';

/**
 * A terminal closes with its process, and its output with it. This shell runs the program, writes its exit code to
 * `file`, and after a failure shows `notice` and waits.
 */
export function terminalShell(
  { command, args }: Program,
  file: string,
  notice: (exitCode: string) => string,
): { shellPath: string; shellArgs: string | string[] } {
  if (shellDialect === 'posix') {
    // Without the trap, Ctrl-C would end the shell too.
    const run = 'trap : INT; "$@"; code=$?; echo $code >"$0"';
    const script = `${run}; [ $code = 0 ] || { echo; echo "${notice('$code')}"; read -r line; }; exit 0`;
    return { shellPath: '/bin/sh', shellArgs: ['-c', script, file, command, ...args] };
  }
  const line = [command, ...args].map(word => `"${word.replaceAll('"', '""')}"`).join(' ');
  const failed = `call echo %^errorlevel% >"${file}" & call echo ${notice('%^errorlevel%')} & pause >nul`;
  const script = `${line} && (echo 0 >"${file}") || (${failed}) & exit 0`;
  return { shellPath: windowsProgram('cmd', process.env), shellArgs: `/d /s /c "${script}"` };
}

/** Ends that shell and its program, as closing their terminal does. On Windows, ending the shell closes the console. */
export const hangUp = (pid: number): void =>
  shellDialect === 'posix' ? killProcess(-pid, 'SIGHUP') : killProcess(pid);
