// What "Allow All Edits" and "Always Allow" cover.
import path from 'node:path';
import { canonicalPath, relativeInside, resolveInside } from '../../system/fs/paths';
import type { ToolCall } from '../agents/agent';
import type { ApprovalSubject } from '../model';

/** Names of files and folders that make code run, or that grant an agent more. */
const GUARDED =
  /^(\.(git|husky|vscode|devcontainer|craft|gemini|claude|codex|qwen|opencode|cursor|copilot|envrc|mcp\.json)|opencode\.jsonc?|.*\.code-workspace)[. ]*(:.*)?$/i;

/** Programs that run whatever their arguments say, or destroy it. No prefix of theirs is safe to remember. */
const OPEN_ENDED =
  /^((ba|z|da|k|c|tc|fi)?sh|pwsh|powershell|cmd|wsl|sudo|doas|su|env|eval|exec|command|builtin|source|\.|xargs|find|time|timeout|nice|nohup|setsid|watch|ssh|awk|sed|rm|dd|del|rmdir|curl|wget)(\.exe)?$/i;
/** These need the name of what they run to mean anything. */
const RUNNERS =
  /^(node|deno|bun|python[\d.]*|ruby|perl|php|npx|bunx|uvx|pipx|npm|pnpm|yarn|git|docker|go|cargo|uv)(\.exe)?$/i;
const RUNNING_VERBS = /^(run|run-script|exec|x|dlx|compose|-m)$/;
const NAME = /^[\w./][\w./:@-]*$/;

export function isOrdinaryEdit({ kind, edits, paths }: ToolCall, workspace: string): boolean {
  const files = [...paths, ...edits.flatMap(({ path: file, movedFrom }) => [file, movedFrom ?? file])];
  const isOrdinary = (file: string): boolean => {
    const real = resolveInside(workspace, file);
    // Both by its name and by where its links lead.
    const names = real && [
      path.relative(workspace, path.resolve(workspace, file)),
      relativeInside(canonicalPath(workspace), real),
    ];
    return !!names && !names.some(name => name?.split(/[\\/]/).some(part => GUARDED.test(part)));
  };
  return kind === 'edit' && files.length > 0 && files.every(isOrdinary);
}

const runsInFolder = ({ cwd }: ToolCall, workspace: string): boolean => !cwd || !!resolveInside(workspace, cwd);

/** The program and the words that say what it is to do, such as `npm test` or `npm run build`. */
function prefixOf([program = '', verb = '', object = '']: string[]): string | undefined {
  const name = path.posix.basename(program);
  if (!NAME.test(program) || OPEN_ENDED.test(name)) return undefined;
  if (!RUNNERS.test(name)) return /^[a-z][a-z:-]*$/.test(verb) ? `${program} ${verb}` : program;
  if (RUNNING_VERBS.test(verb)) return NAME.test(object) ? `${program} ${verb} ${object}` : undefined;
  return NAME.test(verb) ? `${program} ${verb}` : undefined;
}

export function prefixCovers(prefixes: string[], call: ToolCall, workspace: string): boolean {
  const begins = (prefix: string): boolean => prefix.split(' ').every((word, index) => call.words?.[index] === word);
  return prefixes.some(begins) && runsInFolder(call, workspace);
}

export function offersFor(call: ToolCall, workspace: string): ApprovalSubject['offers'] {
  if (isOrdinaryEdit(call, workspace)) return { threadEdits: true };
  const commandPrefix = call.words && runsInFolder(call, workspace) ? prefixOf(call.words) : undefined;
  return commandPrefix ? { commandPrefix } : undefined;
}
