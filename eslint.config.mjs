import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const fromTheHost = ['env', 'cwd'].map(property => ({
  object: 'process',
  property,
  message: 'The host passes this in.',
}));
const fromSystem = [{ object: 'process', property: 'platform', message: 'Only system/ branches on the OS.' }];

export default defineConfig(
  { ignores: ['dist', 'out', '.vscode-test'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['test/{chat,editor}/**', 'test/bench/**', 'test/support/**'],
    languageOptions: { globals: globals.browser },
  },
  {
    files: ['test/**/*.mts'],
    extends: [typescript.configs.recommended],
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'no-sequences': ['error', { allowInParentheses: false }],
      'no-restricted-properties': ['error', ...fromTheHost, ...fromSystem],
    },
  },
  { files: ['src/hosts/**'], rules: { 'no-restricted-properties': ['error', ...fromSystem] } },
  { files: ['src/system/**'], rules: { 'no-restricted-properties': 'off' } },
);
