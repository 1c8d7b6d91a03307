import path from 'node:path';
import { makePrivateFolder, ownPath, workspaceKey } from '../../system/fs/paths';
import type { Environment } from '../../system/process/programs';
import { Refusal } from '../errors';
import type { Grant } from '../model';
import { grantFrom, grantKey } from '../permissions/grants';
import type { Preferences } from '../permissions/preferences';
import { Guard, guardStamp } from './guard';
import type { Occupant, Sandbox, Site } from './model';

interface Options extends Pick<Site, 'workspace' | 'home' | 'checkLogs'> {
  preferences: Preferences;
  environment: () => Promise<Environment>;
  /** A grant has been given. */
  onGrant: () => void;
}

/** A workspace's sandbox: whether it works, what it is granted, and where it runs. Its code is loaded at the first need. */
export class Sandboxes {
  private readonly running = new Set<Sandbox>();
  private proving?: Promise<string>;

  constructor(private readonly options: Options) {}

  get grants(): Grant[] {
    return this.options.preferences.read().grants ?? [];
  }

  /** The cause and the cure, if it does not work here. */
  problem(): Promise<string | undefined> {
    return this.confiner().then(
      () => undefined,
      (error: Error) => error.message,
    );
  }

  allow(typed: Grant): Grant {
    const { preferences, home, onGrant } = this.options;
    const grant = grantFrom(typed, home);
    preferences.update({ grants: [...this.grants.filter(other => grantKey(other) !== grantKey(grant)), grant] });
    if (grant.kind === 'port') for (const { enclosure } of this.running) enclosure.forward(Number(grant.value));
    onGrant();
    return grant;
  }

  /** The `HOME` of an agent, or of checks and set-ups. */
  homeOf(agentId?: string): string {
    const { home, workspace } = this.options;
    return ownPath(home, 'sandbox', workspaceKey(workspace), agentId ? workspaceKey(agentId).slice(0, 8) : 'tools');
  }

  /** Changes when a program that is confined to this checkout has to start afresh. */
  stampOf(root: string): string {
    const fixedAtStart = this.grants.filter(({ kind }) => kind !== 'host' && kind !== 'port');
    return JSON.stringify([fixedAtStart, guardStamp(root)]);
  }

  guard(root: string): Guard {
    return new Guard(root, path.resolve(this.homeOf(), '../planted'));
  }

  /** It refuses unless the sandbox has proved itself. */
  async open(occupant: Occupant): Promise<Sandbox> {
    const [confiner, { openSandbox }] = await Promise.all([this.confiner(), import('./openSandbox')]);
    const sandbox = await openSandbox(confiner, occupant, {
      ...this.options,
      ownHome: this.homeOf(occupant.agentId),
      toolsHome: this.homeOf(),
      grants: () => this.grants,
      isExposed: port => [...this.running].some(({ enclosure }) => enclosure.exposes(port)),
      onClose: () => this.running.delete(sandbox),
    });
    this.running.add(sandbox);
    return sandbox;
  }

  /** The port at which this machine reaches a process's server. For a confined one it is `wanted`, if that is free. */
  async reachable(pid: number, port: number, wanted: number): Promise<number> {
    for (const { enclosure } of this.running) {
      const exposed = enclosure.expose(pid, port, wanted);
      if (exposed) return exposed;
    }
    return port;
  }

  /** A failure is not kept, since the user may mend it. */
  private confiner(): Promise<string> {
    const prove = async (): Promise<string> => {
      const [{ provenConfiner }, env] = await Promise.all([
        import('../../system/sandbox/proof'),
        this.options.environment(),
      ]);
      const found = await provenConfiner(env, makePrivateFolder(path.dirname(this.homeOf())));
      if ('program' in found) return found.program;
      throw new Refusal('unsupported', found.problem);
    };
    return (this.proving ??= prove().catch((error: unknown) => {
      this.proving = undefined;
      throw error;
    }));
  }
}
