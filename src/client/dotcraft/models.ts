import type { ThreadConfig } from '../../protocol/threads';
import type { AppServerClient } from '../connection/appServerClient';

/** DotCraft refuses a new thread while no default model is saved, although its list marks one. */
export async function withListedModel(
  client: AppServerClient,
  config: ThreadConfig,
): Promise<ThreadConfig | undefined> {
  if (config.model || client.isBundled || !client.capabilities.modelCatalogManagement) return undefined;
  const { providerId, models = [] } = await client.request('model/list', { providerId: config.providerId });
  const model = models.find(({ isDefault }) => isDefault) ?? models[0];
  return model && { ...config, providerId, model: model.id };
}

/** DotCraft refuses a model together with reasoning settings that the model lacks. */
export async function supportedReasoning(
  client: AppServerClient,
  { providerId, model, reasoning }: ThreadConfig,
): Promise<ThreadConfig['reasoning']> {
  const { models } = await client.request('model/list', { providerId });
  const listed = models?.find(({ id }) => id === model);
  if (!listed) return reasoning;
  if (!listed.reasoning) return undefined;
  const { supportedEfforts, defaultEffort, supportsDisable } = listed.reasoning;
  const isSupported = supportedEfforts?.some(({ effort }) => effort === reasoning?.effort);
  return {
    ...reasoning,
    effort: isSupported ? reasoning?.effort : defaultEffort,
    enabled: reasoning?.enabled === false && !supportsDisable ? true : reasoning?.enabled,
  };
}
