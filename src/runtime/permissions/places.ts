// Which files and folders a standing permission reaches.
import path from 'node:path';
import { canonicalPath, relativeInside, resolveInside } from '../../system/fs/paths';

/** Names of files and folders that make code run, or that grant an agent more. */
const GUARDED =
  /^(\.(git|husky|vscode|devcontainer|craft|gemini|claude|codex|qwen|opencode|cursor|copilot|envrc|mcp\.json)|opencode\.jsonc?|.*\.code-workspace)[. ]*(:.*)?$/i;

export const isGuardedName = (name: string): boolean => GUARDED.test(name);

/** Within the checkout and not guarded, both by its name and by where its links lead. */
export function isOrdinaryPlace(checkout: string, file: string): boolean {
  const real = resolveInside(checkout, file);
  const names = real && [
    path.relative(checkout, path.resolve(checkout, file)),
    relativeInside(canonicalPath(checkout), real),
  ];
  return !!names && !names.some(name => name?.split(/[\\/]/).some(isGuardedName));
}

/** A home folder, an address, or a `..` that may follow a link, which `path` would resolve otherwise than the OS. */
const ELSEWHERE = /^~|:\/\/|^(?:data|file):|(?:^|\/)(?!\.\.?\/)[^/]+\/(?:\.\/|\/)*\.\.(?:\/|$)/i;

/** Programs differ in which arguments are paths, so each is read as one: whole, after a flag, and as a list. */
export function namesOrdinaryPlaces(argument: string, cwd: string, checkout: string): boolean {
  const word = argument.replaceAll('\\', '/');
  const readings = [word, word.replace(/^(?:-\w+?(?=[/.~])|@)/, ''), ...word.split(/[=,]/)].flatMap(reading =>
    /^[a-z]:\//i.test(reading) ? reading : [reading, ...reading.split(':')],
  );
  return [...new Set(readings)].every(
    place => !ELSEWHERE.test(place) && isOrdinaryPlace(checkout, path.resolve(cwd, place)),
  );
}
