/** A Markdown code block. Its fence is longer than any run of backticks within, so that the text cannot end it. */
export function fenced(text: string, language: string): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  return `${fence}${language}\n${text.replace(/\r?\n$/, '')}\n${fence}`;
}
