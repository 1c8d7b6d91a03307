// Puts one sandbox together: its files, its home, its variables and its network.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../../system/errors';
import { canonicalPath, relativeInside } from '../../system/fs/paths';
import { searchFolders } from '../../system/process/programs';
import { Enclosure } from '../../system/sandbox/enclosure';
import { isWithin } from '../../system/sandbox/policy';
import { PrivateHome } from '../../system/sandbox/privateHome';
import { provideTools } from '../../system/sandbox/toolchains';
import { confinedVariables } from '../../system/sandbox/variables';
import { Refusal } from '../errors';
import type { Grant } from '../model';
import { whyNotGranted } from '../permissions/grants';
import { grantedPlaces, layoutOf, leadsOut, projectFiles, submoduleCopies } from './files';
import type { Occupant, Sandbox, Site } from './model';
import { Network, portsInUse } from './network';
import { placeToWrite, unreachedPorts, unwrittenFiles } from './refusals';

export async function openSandbox(confiner: string, occupant: Occupant, site: Site): Promise<Sandbox> {
  const [home, grants] = [canonicalPath(site.home), site.grants()];
  if (isWithin(home, [site.workspace]))
    throw new Refusal('unsupported', 'The sandbox cannot hide your home from a folder that holds it. Open a project.');
  const [layout, login] = await Promise.all([layoutOf(site), site.environment()]);
  const project = projectFiles(occupant, site, layout);
  const [toolsHome, ownHome] = [new PrivateHome(site.toolsHome), new PrivateHome(site.ownHome)];
  const tools = provideTools(occupant.env, home, occupant.agentId ? [toolsHome, ownHome] : [toolsHome]);
  const furnished = occupant.furnish?.(ownHome) ?? [];
  for (const place of [...grantedPlaces(grants, 'read'), ...grantedPlaces(grants, 'write')]) {
    const name = relativeInside(home, place);
    if (name) ownHome.link(name, place);
  }
  fs.mkdirSync(site.checkLogs, { recursive: true });
  const scratch = path.resolve(site.toolsHome, '..', `scratch-${randomUUID()}`);
  const submodules = occupant.isSetup ? await submoduleCopies(occupant.root, site.workspace, layout, scratch) : [];
  const files = {
    ...project,
    writable: [...new Set([...project.writable, toolsHome.path, ownHome.path])],
    readable: [...project.readable, ...tools.readable, ...furnished].filter(
      one => fs.existsSync(one) && !leadsOut(one, layout),
    ),
    standIns: [...tools.standIns, ...submodules],
  };
  const network = new Network(occupant, site, login, layout.npmrc);
  const enclosure = await Enclosure.open(confiner, files, network);

  const isWanted = (name: string): boolean =>
    !!occupant.owns?.(name) || grants.some(({ kind, value }) => kind === 'env' && value === name);
  const mayWrite = (file: string): boolean => isWithin(file, files.writable) && !isWithin(file, files.guarded);
  const toWrite = (name: string): Grant[] => {
    const file = canonicalPath(path.resolve(occupant.copy ?? occupant.root, name));
    // No click is offered for what would make code run outside.
    const runsOutside = relativeInside(home, file)?.startsWith('.') ?? false;
    if (runsOutside || isWithin(file, [...files.guarded, ...searchFolders(login)])) return [];
    const place = attempt(() => placeToWrite(file)) ?? file;
    // Where its folder is too much to give, a file may not be.
    const value = [place, file].find(one => fs.existsSync(one) && !whyNotGranted('write', one, home));
    return value && !mayWrite(file) ? [{ kind: 'write', value }] : [];
  };
  const toReach = (port: number): Grant[] =>
    portsInUse().includes(port) && !network.ports().includes(port) && !network.isOurs(port) && !site.isExposed(port)
      ? [{ kind: 'port', value: String(port) }]
      : [];
  return {
    enclosure,
    env: { ...confinedVariables(occupant.env, isWanted), ...tools.variables, HOME: ownHome.path },
    mayWrite,
    explain(output, edited = []) {
      const needs = [[...edited, ...unwrittenFiles(output)].flatMap(toWrite), unreachedPorts(output).flatMap(toReach)];
      for (const need of needs.flat()) void occupant.onBlocked(need, false);
    },
    close() {
      enclosure.close();
      site.onClose();
      if (submodules.length > 0) fs.promises.rm(scratch, { recursive: true, force: true }).catch(() => {});
    },
  };
}
