// Which folders use a remote address, across windows. Its token is kept until the last of them disconnects.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder, ownPath } from '../../../system/fs/paths';
import type { App } from '../app';
import type { Folder } from '../folder';

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);

function markOf({ home, context }: App, { root }: Folder, address: string): string {
  const users = makePrivateFolder(ownPath(home, 'remotes', digest(address)));
  return path.join(users, digest(`${context.storageUri?.toString()} ${root}`));
}

export function noteRemoteUser(app: App, folder: Folder): void {
  if (folder.remoteAddress) fs.writeFileSync(markOf(app, folder, folder.remoteAddress), '');
}

/** True when nobody else uses the address. */
export function dropRemoteUser(app: App, folder: Folder, address: string): boolean {
  const mark = markOf(app, folder, address);
  fs.rmSync(mark, { force: true });
  return fs.readdirSync(path.dirname(mark)).length === 0;
}
