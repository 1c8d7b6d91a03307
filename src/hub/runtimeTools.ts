import fs from 'node:fs';
import path from 'node:path';
import type { RuntimeTools } from '../protocol/hub';
import { isFile, isFolder } from '../system/fs/paths';
import type { Environment } from '../system/process/programs';

/** The variables for the hints that hold. As in DotCraft, a hint that names nothing is ignored. */
export function runtimeToolVariables(tools: RuntimeTools | null | undefined): Environment {
  if (!tools) return {};
  const when = (value: string | null | undefined, holds: (value: string) => boolean): string | undefined =>
    value && holds(value) ? value : undefined;
  const variables = {
    DOTCRAFT_RG_PATH: when(tools.ripgrepPath, fs.existsSync),
    DOTCRAFT_NODE_BIN: when(tools.nodeBin, isFile),
    DOTCRAFT_NODE_RUN_AS_NODE: tools.nodeRunAsNode ? '1' : undefined,
    DOTCRAFT_MODULES_DIR: when(tools.modulesDir, isFolder),
    DOTCRAFT_BUILTIN_PLUGIN_ROOTS: tools.builtInPluginRoots
      ?.split(path.delimiter)
      .filter(isFolder)
      .join(path.delimiter),
    DOTCRAFT_DEFAULT_PLUGIN_REGISTRY_URL: when(
      tools.defaultPluginRegistryUrl,
      url => /^https?:\/\//.test(url) || fs.existsSync(url),
    ),
  };
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
}
