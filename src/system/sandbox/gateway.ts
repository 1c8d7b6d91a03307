// The HTTP proxy that is a sandbox's one way out.
import type dns from 'node:dns';
import type { LookupFunction } from 'node:net';
import { RequestError, Server } from 'proxy-chain';
import type { Environment } from '../process/programs';
import { hostOf, proxyFor } from './addresses';

/** With `addresses`, the name is not looked up again, since it may lead elsewhere by then. */
export type Admission = { refusal: string } | { addresses?: dns.LookupAddress[] };
export type Admit = (host: string, port: number) => Promise<Admission>;

export const lookupIn =
  (addresses: dns.LookupAddress[]): LookupFunction =>
  (_, { all }, done) =>
    process.nextTick(() => {
      const [first] = addresses;
      if (!first) done(Object.assign(new Error('There is no such host.'), { code: 'ENOTFOUND' }), []);
      else if (all) done(null, addresses);
      else done(null, first.address, first.family);
    });

/** `env` names the user's own proxy, if they have one. */
export const createGateway = (admit: Admit, env: Environment): Server =>
  new Server({
    async prepareRequestFunction({ hostname, port, isHttp }) {
      const host = hostOf(new URL(`http://${hostname}`));
      const admission = await admit(host, port);
      // The library knows its error by the name of its class, which a minifier changes.
      if ('refusal' in admission)
        throw Object.assign(new RequestError(`${admission.refusal}\n`, 403), { name: 'RequestError' });
      const upstreamProxyUrl = proxyFor(env, host, port, isHttp);
      if (upstreamProxyUrl || !admission.addresses) return { upstreamProxyUrl };
      return { dnsLookup: lookupIn(admission.addresses) as typeof dns.lookup };
    },
  });
