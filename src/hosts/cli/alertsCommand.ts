import os from 'node:os';
import { areAlertsOn, setAlerts } from '../../system/alerts';
import { UsageError } from './usage';

export function alerts(state: string | undefined): number {
  if (state !== undefined && state !== 'on' && state !== 'off') throw new UsageError('alerts takes on or off.');
  if (state) setAlerts(os.homedir(), state === 'on');
  console.log(`Desktop alerts are ${areAlertsOn(os.homedir()) ? 'on' : 'off'}.`);
  return 0;
}
