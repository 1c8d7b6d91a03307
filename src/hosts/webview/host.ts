import type { FromPage } from '../../state/chatMessages';

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const api = acquireVsCodeApi();
let strings: Record<string, string> = {};

export const post = (message: FromPage): void => api.postMessage(message);

export const useStrings = (bundle: Record<string, string>): void => void (strings = bundle);

/** Translates with the extension's own bundle, as `vscode.l10n.t` does. */
export const t = (text: string, ...values: (string | number)[]): string =>
  (strings[text] ?? text).replace(/\{(\d)\}/g, (_, index: string) => String(values[Number(index)]));
