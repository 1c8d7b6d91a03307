// The names that threads get until the user gives one.

const NAME_LENGTH = 60;

export function nameFrom(text: string): string | undefined {
  const [firstLine = ''] = text
    .trimStart()
    .slice(0, 4 * NAME_LENGTH)
    .split('\n');
  const characters = [...firstLine.trim()];
  return characters.slice(0, NAME_LENGTH).join('') + (characters.length > NAME_LENGTH ? '…' : '') || undefined;
}
