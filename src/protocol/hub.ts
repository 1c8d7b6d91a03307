import * as z from 'zod/mini';

// Replies are read leniently: DotCraft's generations differ in which fields they leave out.
const text = z.nullish(z.string());
const number = z.nullish(z.number());
const flag = z.nullish(z.boolean());
const endpoints = z.nullish(z.record(z.string(), z.unknown()));

export const hubLock = z.object({
  pid: z.number(),
  apiBaseUrl: z.string(),
  token: z.string(),
  startedAt: text,
  version: text,
  binaryPath: text,
});
export type HubLock = z.infer<typeof hubLock>;

export const workspaceLock = z.object({
  pid: z.number(),
  workspacePath: text,
  managedByHub: flag,
  hubApiBaseUrl: text,
  startedAt: text,
  version: text,
  endpoints,
  /** The name of a bundled AppServer's private socket. */
  socket: z.catch(text, null),
  /** Written by a bundled AppServer that can outlive its Hub, for the next one to take it over. */
  handover: z.catch(
    z.nullish(z.object({ build: z.string(), marker: z.string().check(z.regex(/^DOTCRAFT_TREE_\w{32}$/)) })),
    null,
  ),
});
export type WorkspaceLock = z.infer<typeof workspaceLock>;

const hubStatus = z.object({
  pid: z.number(),
  apiBaseUrl: z.string(),
  hubVersion: text,
  startedAt: text,
  statePath: text,
  binaryPath: text,
  capabilities: z.nullish(z.record(z.string(), z.unknown())),
  /** Sent by the bundled Hub only. */
  implementation: z.catch(z.nullish(z.object({ name: z.string(), build: z.string() })), null),
});
export type HubStatus = z.infer<typeof hubStatus>;
export type HubCapability =
  'appServerManagement' | 'managedServiceManagement' | 'events' | 'notifications' | 'handover';

/** The name that the bundled Hub and AppServer report. */
export const PRODUCT_NAME = 'dotcraft-hub';
/** A connection under this client name only checks health, so it keeps no AppServer from idling. */
export const PROBE_CLIENT_NAME = 'dotcraft-hub-probe';

/** Where a Hub links to an AppServer that has outlived its own. Like a pipe, this link is never dropped for silence. */
export const SUPERVISOR_LINK = { path: '/supervisor', pingMs: 2 ** 30 };

/** Set for an AppServer that starts before its Hub. The value `agent` says that one is about to be needed. */
export const AHEAD_VARIABLE = 'DOTCRAFT_AHEAD_OF_HUB';

export type ProcessState = 'stopped' | 'starting' | 'running' | 'unhealthy' | 'stopping' | 'exited';

const appServerRecord = z.object({
  workspacePath: z.string(),
  canonicalWorkspacePath: text,
  /** A {@link ProcessState}, or one that a later Hub adds. */
  state: z.string(),
  pid: number,
  endpoints,
  serviceStatus: z.nullish(z.record(z.string(), z.catch(z.object({ state: text, url: text, reason: text }), {}))),
  serverVersion: text,
  startedByHub: flag,
  exitCode: number,
  lastError: text,
  recentStderr: text,
});
export type AppServerRecord = z.infer<typeof appServerRecord>;

export const recordPath = (record: AppServerRecord): string => record.canonicalWorkspacePath ?? record.workspacePath;
export const isExternal = (record: AppServerRecord): boolean =>
  record.state === 'running' && record.startedByHub === false;

export function endpointOf(
  owner: AppServerRecord | WorkspaceLock,
  name: 'appServerWebSocket' | 'dashboard',
): string | undefined {
  const url = owner.endpoints?.[name];
  return typeof url === 'string' ? url : undefined;
}

export const MANAGED_SERVICE_IDS: readonly string[] = ['oratorio'];

const serviceRecord = z.object({
  serviceId: z.string(),
  state: z.string(),
  pid: number,
  endpoint: text,
  accessToken: text,
  version: text,
  lastError: text,
  recentStderr: text,
});
export type ServiceRecord = z.infer<typeof serviceRecord>;

const runtimeTools = z.object({
  ripgrepPath: text,
  nodeBin: text,
  nodeRunAsNode: flag,
  modulesDir: text,
  builtInPluginRoots: text,
  defaultPluginRegistryUrl: text,
});
export type RuntimeTools = z.infer<typeof runtimeTools>;

const notification = z.object({
  workspacePath: text,
  kind: text,
  title: text,
  body: text,
  severity: text,
  source: text,
  threadId: text,
  actionUrl: text,
  openDesktopOnClick: flag,
});
export type HubNotification = z.infer<typeof notification>;

export type Severity = 'info' | 'success' | 'warning' | 'error';
export function normalizeSeverity(severity: string | null | undefined): Severity {
  const word = severity?.trim().toLowerCase();
  return word === 'success' || word === 'warning' || word === 'error' ? word : 'info';
}

const nothing = z.object({});
const workspaceRequest = z.object({
  workspacePath: text,
  startIfMissing: flag,
  client: z.optional(z.unknown()),
  runtimeTools: z.nullish(runtimeTools),
});
const serviceRequest = z.object({ serviceId: text, startIfMissing: flag, executable: text });

/** A GET takes its request from the query, a POST from the body. */
export const hubRoutes = {
  'GET /v1/status': { request: nothing, reply: hubStatus },
  'POST /v1/shutdown': { request: z.object({ expectedPid: number, handOver: flag }), reply: z.unknown() },
  'POST /v1/appservers/ensure': { request: workspaceRequest, reply: appServerRecord },
  'GET /v1/appservers': { request: nothing, reply: z.array(appServerRecord) },
  'GET /v1/appservers/by-workspace': { request: z.object({ path: text }), reply: appServerRecord },
  'POST /v1/appservers/stop': { request: workspaceRequest, reply: appServerRecord },
  'POST /v1/appservers/restart': { request: workspaceRequest, reply: appServerRecord },
  'POST /v1/services/ensure': { request: serviceRequest, reply: serviceRecord },
  'GET /v1/services/by-id': { request: z.object({ id: text }), reply: serviceRecord },
  'POST /v1/services/stop': { request: serviceRequest, reply: serviceRecord },
  'POST /v1/services/restart': { request: serviceRequest, reply: serviceRecord },
  'POST /v1/notifications/request': { request: notification, reply: z.unknown() },
};
export const EVENTS_PATH = '/v1/events';
export type HubRoute = keyof typeof hubRoutes;
export type HubRequest<R extends HubRoute> = z.infer<(typeof hubRoutes)[R]['request']>;
export type HubReply<R extends HubRoute> = z.infer<(typeof hubRoutes)[R]['reply']>;

export type HubEventKind =
  | 'hub.started'
  | 'hub.stopping'
  | 'port.allocated'
  | 'appserver.starting'
  | 'appserver.running'
  | 'appserver.exited'
  | 'appserver.unhealthy'
  | 'notification.requested';

export const hubEvent = z.object({
  kind: z.string(),
  at: text,
  workspacePath: text,
  data: z.catch(z.record(z.string(), z.unknown()), {}),
});
export type HubEvent = z.infer<typeof hubEvent>;

export const notificationOf = (event: HubEvent): HubNotification | undefined =>
  event.kind === 'notification.requested' ? notification.safeParse(event.data).data : undefined;

/** Whether an `appserver.exited` event reports a stop that somebody asked for. */
export const isDeliberateExit = ({ data }: HubEvent): boolean => data.stopped === true || data.hubStopping === true;
