import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCapability } from '../../../client/hub/hubDiscovery';
import { retryDelay } from '../../../client/timing';
import { MANAGED_SERVICE_IDS, type AppServerRecord } from '../../../protocol/hub';
import { serviceViewOf, withEvent, type LifecycleEvent, type ServiceView } from '../../../state/hubView';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import { Activity } from './activity';

const MAX_FETCH_FAILURES = 6;

/** What is known of the Hub's AppServers and services. It fetches when an event or a gap says so, and never on a timer. */
export class HubModel extends EventEmitter<{ change: [] }> {
  servers: AppServerRecord[] = [];
  services: ServiceView[] = [];
  events: LifecycleEvent[] = [];
  readonly activity: Activity;
  private fetching = false;
  private outdated = false;

  constructor(private readonly app: App) {
    super();
    this.activity = new Activity(app, this);
    this.on('change', this.activity.sync);
    app.session.on('state', ({ kind }) => {
      if (kind === 'connected') void this.fetchServers();
      else if (kind !== 'reconnecting') this.update({ servers: [], services: [] });
    });
    app.session.on('event', event => {
      if (/^(hub|appserver)\./.test(event.kind)) this.update({ events: withEvent(this.events, event) });
      if (event.kind.startsWith('appserver.')) void this.fetchServers();
    });
  }

  /** A burst of events costs two requests, and the last reply is never older than the last event. */
  async fetchServers(): Promise<void> {
    this.outdated = true;
    if (this.fetching) return;
    this.fetching = true;
    for (let failures = 0; this.app.session.hub && this.outdated && failures < MAX_FETCH_FAILURES;) {
      const { hub } = this.app.session;
      this.outdated = false;
      try {
        const servers = await hub.client.call('GET /v1/appservers', {});
        if (hub === this.app.session.hub) this.update({ servers });
      } catch (error) {
        this.app.log.error(`Could not list AppServers: ${errorMessage(error)}`);
        this.outdated = true;
        await sleep(retryDelay(failures++, this.app.session.timing));
      }
    }
    this.fetching = false;
  }

  /** Services raise no events, so the view asks when it is shown or refreshed. */
  async fetchServices(): Promise<void> {
    const { hub } = this.app.session;
    const ids = hub && hasCapability(hub.status, 'managedServiceManagement') ? MANAGED_SERVICE_IDS : [];
    const replies = await Promise.all(
      ids.map(async id => hub?.client.call('GET /v1/services/by-id', { id }).catch(() => undefined)),
    );
    if (hub === this.app.session.hub)
      this.update({ services: replies.filter(service => service !== undefined).map(serviceViewOf) });
  }

  private update(change: Partial<Pick<HubModel, 'servers' | 'services' | 'events'>>): void {
    Object.assign(this, change);
    this.emit('change');
  }
}
