/** Takes an English text, and the values of its placeholders `{0}`, `{1}` and so on. */
export type Translate = (text: string, ...values: (string | number)[]) => string;

/** The command's language. */
export const english: Translate = (text, ...values) =>
  text.replace(/\{(\d)\}/g, (_, index: string) => String(values[Number(index)]));
