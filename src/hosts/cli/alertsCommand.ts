import os from 'node:os';
import { areAlertsOn, setAlerts } from '../../system/alerts';
import { command, UsageError } from './command';

export const alerts = command({
  summary: 'Show whether the desktop is alerted, or turn that on or off',
  operands: { state: 'optional' },
  run({ state }) {
    if (state !== undefined && state !== 'on' && state !== 'off') throw new UsageError('alerts takes on or off.');
    if (state) setAlerts(os.homedir(), state === 'on');
    console.log(`Desktop alerts are ${areAlertsOn(os.homedir()) ? 'on' : 'off'}.`);
    return 0;
  },
});
