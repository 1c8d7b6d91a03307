import fs from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ContentBlock, PromptCapabilities } from '@agentclientprotocol/sdk';
import { TurnFailure } from '../errors';
import type { Input } from '../model';

const MAX_IMAGE_BYTES = 16 * 1024 * 1024;

async function readImage(file: string): Promise<string> {
  const stat = await fs.stat(file).catch(() => undefined);
  if (!stat?.isFile()) throw new TurnFailure('unsupported', `There is no image at ${file}. Attach it again.`);
  if (stat.size > MAX_IMAGE_BYTES)
    throw new TurnFailure('unsupported', `${file} is larger than 16 MiB. Attach a smaller image.`);
  return fs.readFile(file, 'base64');
}

export function promptContent(
  input: Input[],
  workspace: string,
  capabilities?: PromptCapabilities,
): Promise<ContentBlock[]> {
  const convert = async (part: Input): Promise<ContentBlock> => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    if (part.type === 'fileRef')
      return {
        type: 'resource_link',
        uri: pathToFileURL(path.resolve(workspace, part.path)).href,
        name: part.displayPath ?? part.path,
      };
    if (!capabilities?.image)
      throw new TurnFailure(
        'unsupported',
        'This agent does not take images. Send the message without them, or choose another agent.',
      );
    if (part.type === 'image')
      return {
        type: 'image',
        mimeType: part.url.slice('data:'.length, part.url.indexOf(';')),
        data: part.url.slice(part.url.indexOf(',') + 1),
      };
    const mimeType = part.mimeType ?? `image/${path.extname(part.path).slice(1).toLowerCase().replace('jpg', 'jpeg')}`;
    return { type: 'image', mimeType, data: await readImage(path.resolve(workspace, part.path)) };
  };
  return Promise.all(input.map(convert));
}
