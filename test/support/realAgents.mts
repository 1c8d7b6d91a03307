// Each real agent as a user sets it up, with a key and an endpoint, and with all that would leave the machine switched
// off. Nothing here makes an agent ask or trust a folder: that is the product's job.
import path from 'node:path';
import { claudeAcp, codeServer, codexAcp, geminiCli, openCode1, openCode2, qwenCode } from '../tools/programs.mjs';
import { fake, type Sandbox } from './sandbox.mjs';

export interface AgentEntry {
  command: string;
  args?: string[];
  env: Record<string, string>;
}
type Endpoint = { url: string };
type SetUp = (box: Sandbox, model: Endpoint, settings?: object) => AgentEntry;

export const MODEL_KEY = 'scripted-model-key';

const offline = (node = process.execPath) => ({
  NO_BROWSER: '1',
  npm_config_offline: 'true',
  PATH: `${path.dirname(node)}:/usr/bin:/bin`,
});
const node22 = () => codeServer()[0];
const allSet = (...names: string[]) => Object.fromEntries(names.map(name => [name, '1']));
const writeJson = (box: Sandbox, file: string, value: unknown) =>
  box.write(path.join(box.home, file), JSON.stringify(value));
const quietSettings = {
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
};

/** All of Gemini CLI's environment but its key. */
export function configureGemini(box: Sandbox, model: Endpoint) {
  writeJson(box, '.gemini/settings.json', quietSettings);
  return {
    ...offline(),
    SCRIPTED_MODEL_URL: model.url,
    NODE_OPTIONS: `--require ${JSON.stringify(fake('redirectGemini.cjs'))}`,
  };
}

function gemini(box: Sandbox, model: Endpoint) {
  return { command: geminiCli(), args: ['--acp'], env: { ...configureGemini(box, model), GEMINI_API_KEY: MODEL_KEY } };
}

export function configureCodex(box: Sandbox, modelUrl: string) {
  const features = ['plugins', 'remote_plugin', 'apps', 'api_key_model_discovery'];
  const config = [
    'model = "scripted"',
    'model_provider = "loopback"',
    'check_for_update_on_startup = false',
    'otel.metrics_exporter = "none"',
    'analytics.enabled = false',
    'feedback.enabled = false',
    ...features.map(name => `features.${name} = false`),
    `model_providers.loopback = { name = "loopback", base_url = "${modelUrl}/v1", wire_api = "responses" }`,
  ];
  box.write(path.join(box.home, '.codex/config.toml'), config.join('\n'));
}

function codex(box: Sandbox, model: Endpoint) {
  configureCodex(box, model.url);
  return { command: codexAcp(), env: offline() };
}

const claude = (box: Sandbox, model: Endpoint) => ({
  command: claudeAcp(),
  env: {
    ...offline(node22()),
    ANTHROPIC_API_KEY: MODEL_KEY,
    ANTHROPIC_BASE_URL: model.url,
    ...allSet(
      'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC',
      'DISABLE_TELEMETRY',
      'DISABLE_ERROR_REPORTING',
      'DISABLE_AUTOUPDATER',
    ),
  },
});

function qwen(box: Sandbox, model: Endpoint) {
  writeJson(box, '.qwen/settings.json', {
    ...quietSettings,
    // It knows neither of these for a model that it has not heard of.
    model: { generationConfig: { modalities: { image: true }, contextWindowSize: 200_000 } },
    modelProviders: { openai: [{ id: 'second', baseUrl: `${model.url}/v1`, envKey: 'OPENAI_API_KEY' }] },
  });
  const env = {
    ...offline(node22()),
    OPENAI_API_KEY: MODEL_KEY,
    OPENAI_BASE_URL: `${model.url}/v1`,
    OPENAI_MODEL: 'scripted',
    QWEN_CODE_DISABLE_PRECONNECT: '1',
  };
  return { command: qwenCode(), args: ['--acp'], env };
}

const openCode =
  (program: () => string): SetUp =>
  (box, model, settings = {}) => {
    const scripted = {
      name: 'Scripted',
      attachment: true,
      modalities: { input: ['text', 'image'], output: ['text'] },
      limit: { context: 200_000, output: 8000 },
    };
    const options = { baseURL: `${model.url}/v1`, apiKey: MODEL_KEY };
    writeJson(box, '.config/opencode/opencode.json', {
      model: 'loopback/scripted',
      provider: { loopback: { npm: '@ai-sdk/openai-compatible', options, models: { scripted, second: scripted } } },
      enabled_providers: ['loopback'],
      share: 'disabled',
      ...settings,
    });
    const unwanted = ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'];
    const env = { ...offline(), ...allSet(...unwanted.map(name => `OPENCODE_DISABLE_${name}`)) };
    return { command: program(), args: ['acp'], env };
  };

/** By name: writes the agent's own settings into the sandbox, and gives its entry for the agents file. */
export const realAgents = {
  gemini,
  codex,
  claude,
  qwen,
  opencode1: openCode(openCode1),
  opencode2: openCode(openCode2),
} satisfies Record<string, SetUp>;

export const useGemini = (box: Sandbox, model: Endpoint) => box.useAgents({ gemini: gemini(box, model) });
