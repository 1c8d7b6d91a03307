// What the user lets a folder's sandbox have besides its checkout.
import fs from 'node:fs';
import path from 'node:path';
import { canonicalPath, craftFolder, relativeInside } from '../../system/fs/paths';
import { Refusal } from '../errors';
import type { Grant } from '../model';

const HOST = /^((\*\.)?[a-z\d_-]+(\.[a-z\d_-]+)*|\[[a-f\d:]+\])(:\d{1,5})?$/;

export const grantKey = ({ kind, value }: Grant): string => `${kind} ${value}`;

const invalid = (message: string): Refusal => new Refusal('invalid', message);

function hostFrom(typed: string): string {
  const host = typed.toLowerCase().replace(/^\w+:\/\/|\/.*$/g, '');
  if (!HOST.test(host) || /^\*\.[^.]+$/.test(host))
    throw invalid(`"${typed}" is no host. Give one such as example.com, *.example.com or 10.0.0.5:8080.`);
  if (/^(localhost|127\.[\d.]+|\[::1\])(:|$)/.test(host))
    throw invalid('That is this machine. Allow one of its ports instead.');
  return host;
}

/** Why the sandbox cannot be given this canonical path, if it cannot. */
export function whyNotGranted(kind: Grant['kind'], place: string, home: string): string | undefined {
  const own = canonicalPath(craftFolder(home));
  if (relativeInside(place, canonicalPath(home)) !== undefined)
    return `${place} holds your whole home. Allow a folder within it.`;
  if (relativeInside(own, place) !== undefined) return `${place} holds tokens and permissions, and stays closed.`;
  if (kind === 'write' && place.split(path.sep).includes('.git'))
    return 'Git stays read-only in the sandbox. Commit and merge from the thread.';
  if (/^\/(proc|dev|tmp$|var\/tmp$)(\/|$)/.test(place)) return `The sandbox has a ${place} of its own.`;
  return undefined;
}

function placeFrom(kind: Grant['kind'], typed: string, home: string): string {
  const spelled = typed.replace(/^~(?=\/|$)/, () => home);
  if (!path.isAbsolute(spelled)) throw invalid(`"${typed}" is no absolute path.`);
  const place = canonicalPath(spelled);
  const problem = whyNotGranted(kind, place, home);
  if (problem) throw invalid(problem);
  if (!fs.existsSync(place)) throw invalid(`There is nothing at ${place}. Make it first.`);
  return place;
}

/** Refuses what is malformed, or would undo the sandbox. */
export function grantFrom({ kind, value }: Grant, home: string): Grant {
  const typed = value.trim();
  if (kind === 'host') return { kind, value: hostFrom(typed) };
  if (kind === 'read' || kind === 'write') return { kind, value: placeFrom(kind, typed, home) };
  if (kind === 'port' && !(/^[1-9]\d*$/.test(typed) && Number(typed) < 2 ** 16))
    throw invalid(`"${typed}" is no port. Give a number from 1 to 65535.`);
  if (kind === 'env' && !/^[a-z_]\w*$/i.test(typed)) throw invalid("Give the variable's name alone.");
  return { kind, value: typed };
}
