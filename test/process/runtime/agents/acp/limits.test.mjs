import { expect, test } from 'vitest';
import { scriptedAgent } from '../../../../support/scriptedAgent.mjs';

test("the end of a Claude subscription's limit comes from its usage report", async () => {
  const { prompt, viewer } = await scriptedAgent({ name: 'claude-agent-acp' });
  const resetsAt = Math.round(Date.now() / 1000) + 3600;
  const turn = await prompt();
  turn.update('usage_update', { used: 1, size: 9, _meta: { '_claude/rateLimit': { status: 'rejected', resetsAt } } });
  turn.fail({ code: -32603, message: 'Internal error', data: { errorKind: 'rate_limit' } });
  expect((await viewer.ended()).resetsAt).toBe(new Date(resetsAt * 1000).toISOString());
});
