// The rules for a thread's settings.
import { Refusal } from '../errors';
import type { Config } from '../model';

export function checkConfig(config: Config): Config {
  if (config.approvalPolicy === 'autoApprove') {
    throw new Refusal(
      'unsupported',
      "This runtime approves nothing on your behalf. Choose one of the agent's own modes instead.",
    );
  }
  if (config.mode !== undefined && !/^(agent|plan|native:.+)$/.test(config.mode))
    throw new Refusal('invalid', `There is no mode "${config.mode}".`);
  if (Object.values(config.options ?? {}).some(value => typeof value !== 'string'))
    throw new Refusal('invalid', 'Each of "options" must be a string.');
  if (!['boolean', 'undefined'].includes(typeof config.sandbox))
    throw new Refusal('invalid', '"sandbox" must be true or false.');
  return config;
}

/** One agent's model, modes and options mean nothing to the next, unless they were chosen along with it. */
export function withoutLeftovers(config: Config, before: Config): Config {
  if (before.providerId === undefined || config.providerId === before.providerId) return config;
  const kept = { ...config };
  if (config.model === before.model) delete kept.model;
  if (JSON.stringify(config.options) === JSON.stringify(before.options)) delete kept.options;
  if (config.mode === before.mode && config.mode?.startsWith('native:')) delete kept.mode;
  return kept;
}
