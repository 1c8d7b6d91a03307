import fs from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ContentBlock, PromptCapabilities } from '@agentclientprotocol/sdk';
import { isFile } from '../../../../system/fs/paths';
import { TurnFailure } from '../../../errors';
import type { Image, Input } from '../../../model';
import type { AcpSession } from '../session/acpSession';

const MAX_IMAGE_BYTES = 16 * 1024 * 1024;
/** A larger file is named, and the agent reads what it needs of it. */
const MAX_EMBEDDED_LENGTH = 256 * 1024;

export const isSlashCommand = ([first]: Input[]): boolean =>
  first?.type === 'text' && /^\/[\w:-]+(\s|$)/.test(first.text);

async function readImage(file: string, mimeType?: string): Promise<Image> {
  const stat = await fs.stat(file).catch(() => undefined);
  if (!stat?.isFile()) throw new TurnFailure('unsupported', `There is no image at ${file}. Attach it again.`);
  if (stat.size > MAX_IMAGE_BYTES)
    throw new TurnFailure('unsupported', `${file} is larger than 16 MiB. Attach a smaller image.`);
  return {
    mimeType: mimeType ?? `image/${path.extname(file).slice(1).toLowerCase().replace('jpg', 'jpeg')}`,
    data: await fs.readFile(file, 'base64'),
  };
}

const decodeImage = (url: string): Image => ({
  mimeType: url.slice('data:'.length, url.indexOf(';')),
  data: url.slice(url.indexOf(',') + 1),
});

export async function promptContent(
  input: Input[],
  history: string,
  { connection }: AcpSession,
  can: PromptCapabilities = {},
): Promise<ContentBlock[]> {
  const { cwd, files } = connection.launched;
  const image = (picture: Image): ContentBlock[] => {
    if (can.image) return [{ type: 'image', ...picture }];
    throw new TurnFailure(
      'unsupported',
      'This agent does not take images. Send the message without them, or choose another agent.',
    );
  };
  // Agents do not decode a link's URI, so the content goes along, and the path is also spelled out.
  const attachment = async (file: string, name: string): Promise<ContentBlock[]> => {
    const uri = pathToFileURL(file).href;
    if (can.image && /\.(png|jpe?g|gif|webp)$/i.test(file) && isFile(file))
      return [{ type: 'text', text: `Attached: ${file}` }, ...image(await readImage(file))];
    if (!can.embeddedContext) return [{ type: 'resource_link', uri, name }];
    const text = await files.attachedText(file);
    return text === undefined || text.length > MAX_EMBEDDED_LENGTH || text.includes('\0')
      ? [{ type: 'text', text: `Attached, to be read as needed: ${file}` }]
      : [
          { type: 'text', text: `Attached: ${file}\n` },
          { type: 'resource', resource: { uri, text } },
        ];
  };
  const convert = async (part: Input): Promise<ContentBlock[]> => {
    if (part.type === 'text') return [{ type: 'text', text: part.text }];
    if (part.type === 'image') return image(decodeImage(part.url));
    const file = path.resolve(cwd, part.path);
    return part.type === 'fileRef'
      ? attachment(file, part.displayPath ?? part.path)
      : image(await readImage(file, part.mimeType));
  };
  const parts: Input[] = history ? [{ type: 'text', text: history }, ...input] : input;
  const blocks = (await Promise.all(parts.map(convert))).flat();
  const dropsImages = connection.quirks?.imagesAsResources && blocks.some(({ type }) => type === 'resource');
  return blocks.map((block, index): ContentBlock => {
    // Agents join the blocks with nothing between them.
    if (block.type === 'text' && index > 0) return { ...block, text: `\n\n${block.text}` };
    if (block.type !== 'image' || !dropsImages) return block;
    return { type: 'resource', resource: { uri: `image:${index}`, mimeType: block.mimeType, blob: block.data } };
  });
}
