import { claude } from './claude';
import { codex } from './codex';
import { copilot } from './copilot';
import { gemini } from './gemini';
import { openCode } from './openCode';
import type { Quirks } from './quirks';
import { qwen } from './qwen';

export const wellKnownAgents: Quirks[] = [gemini, codex, claude, openCode, qwen, copilot];

/** The earliest mention wins, so that a model's name among the arguments does not pass for the agent. */
export function recognize(text: string): Quirks | undefined {
  const mentions = wellKnownAgents
    .map(agent => ({ agent, at: text.search(agent.pattern) }))
    .filter(({ at }) => at >= 0);
  return mentions.sort((a, b) => a.at - b.at)[0]?.agent;
}
