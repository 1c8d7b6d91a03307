// Where the models' vendors serve from, and the variables that hold their keys. From their documentation.
import type { SandboxNeeds } from './quirks';

export const ANTHROPIC = ['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com', 'claude.ai'];
export const OPENAI = ['api.openai.com', 'auth.openai.com', 'chatgpt.com'];
export const GOOGLE = ['generativelanguage', 'cloudcode-pa', 'aiplatform', 'oauth2', 'www'].map(
  name => `${name}.googleapis.com`,
);
const QWEN = ['chat.qwen.ai', 'portal.qwen.ai', 'dashscope.aliyuncs.com', 'dashscope-intl.aliyuncs.com'];
const OTHERS = [
  ...['openrouter.ai', 'api.deepseek.com', 'api.mistral.ai', 'api.x.ai', 'api.groq.com', 'api.moonshot.ai'],
  '*.githubcopilot.com',
];

/** For an agent that works with any model, or that is not known. */
export const anyVendor: SandboxNeeds = {
  hosts: [...ANTHROPIC, ...OPENAI, ...GOOGLE, ...QWEN, ...OTHERS],
  variables:
    /^(ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|GOOGLE_GENERATIVE_AI|DASHSCOPE|OPENROUTER|DEEPSEEK|MISTRAL|XAI|GROQ|MOONSHOT|OLLAMA|OPENCODE)_/,
};
