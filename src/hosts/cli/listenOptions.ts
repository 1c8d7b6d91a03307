import { AHEAD_VARIABLE } from '../../protocol/hub';
import { isLoopbackUrl, LOOPBACK } from '../../system/loopback';
import type { Environment } from '../../system/process/programs';
import { newToken, rememberSecret } from '../../system/logging/secrets';
import { MARKER_VARIABLE } from '../../system/process/watchdog';
import { UsageError } from './command';

export interface Address {
  host: string;
  port: number;
  /** Empty when the user has turned the check off, which only loopback allows. */
  token: string;
}

export interface HubAddress {
  apiBaseUrl: string;
  token: string;
}

export interface Listening {
  stdio: boolean;
  webSocket?: Address;
  hub?: HubAddress;
  /** The mark of its process tree, from a Hub that it may outlive. */
  marker?: string;
  /** A command has started it beside a Hub, which is yet to take it over. */
  ahead?: { needsAgent: boolean };
}

/** How an AppServer is reached: as its Hub says, else as its flags say. */
export function listeningFrom({ listen, token }: { listen?: string; token?: string }, env: Environment): Listening {
  if (env.DOTCRAFT_MANAGED_APP_SERVER === '1') {
    const { DOTCRAFT_MANAGED_APPSERVER_WS_HOST: host = LOOPBACK, DOTCRAFT_MANAGED_APPSERVER_WS_PORT: port = '0' } = env;
    return {
      stdio: true,
      webSocket: {
        host,
        port: Number(port),
        token: rememberSecret(env.DOTCRAFT_MANAGED_APPSERVER_WS_TOKEN || newToken()),
      },
      hub: { apiBaseUrl: env.DOTCRAFT_HUB_API_BASE_URL ?? '', token: rememberSecret(env.DOTCRAFT_HUB_TOKEN ?? '') },
      marker: env[MARKER_VARIABLE],
    };
  }
  if (env[AHEAD_VARIABLE]) {
    return {
      stdio: false,
      webSocket: { host: LOOPBACK, port: 0, token: newToken() },
      marker: env[MARKER_VARIABLE],
      ahead: { needsAgent: env[AHEAD_VARIABLE] === 'agent' },
    };
  }
  if (listen === undefined || listen === 'stdio://') return { stdio: true };
  const address = listen.replace(/^ws\+stdio:/, 'ws:');
  if (!address.startsWith('ws://') || !URL.canParse(address))
    throw new UsageError('--listen takes ws://HOST:PORT or ws+stdio://HOST:PORT.');
  if (!token && !isLoopbackUrl(address)) throw new UsageError('Listening beyond loopback needs --token.');
  const url = new URL(address);
  // Without --token one is made up. Clients of the same user find it in the workspace lock.
  return {
    stdio: address !== listen,
    webSocket: {
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port: Number(url.port || 80),
      token: rememberSecret(token ?? newToken()),
    },
  };
}
