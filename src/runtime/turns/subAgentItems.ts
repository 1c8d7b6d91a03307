import { isDeepStrictEqual } from 'node:util';
import type { SubAgent } from '../model';
import { subAgentBody } from './toolBodies';
import type { TurnItems } from './turnItems';

/** Stores each state of a turn's sub-agents as an item, so that a crash leaves no step without its sub-agent. */
export class SubAgentItems {
  private readonly latest = new Map<string, SubAgent>();
  private readonly givenUp = new Set<string>();

  constructor(private readonly items: TurnItems) {}

  get hasRunning(): boolean {
    return [...this.latest.values()].some(({ state }) => state === 'running');
  }

  knows(id: string): boolean {
    return this.latest.has(id);
  }

  /** Whether all of these were cut off. It holds once for each, so that a stubborn agent is not told for ever. */
  isNewlyInVain(awaited: string[] = []): boolean {
    const isInVain = awaited.every(id => this.latest.get(id)?.state === 'cancelled');
    if (!isInVain || awaited.every(id => this.givenUp.has(id))) return false;
    for (const id of awaited) this.givenUp.add(id);
    return true;
  }

  update(subAgent: SubAgent): void {
    const [known, body] = [this.latest.get(subAgent.id), subAgentBody(subAgent)];
    this.latest.set(subAgent.id, subAgent);
    if (!known || !isDeepStrictEqual(subAgentBody(known), body)) this.items.add(body);
  }

  /** For those whose agent has ended, or has not said that they have. */
  closeAll(): void {
    for (const known of this.latest.values())
      if (known.state === 'running') this.update({ ...known, state: 'cancelled' });
  }
}
