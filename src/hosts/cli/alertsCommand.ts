import os from 'node:os';
import { alertCommand, runAlertCommand, setAlertCommand } from '../../system/alertCommand';
import { areAlertsOn, setAlerts } from '../../system/alerts';
import { loginEnvironment } from '../../system/process/environment';
import { command, UsageError } from './command';
import { err, out } from './terminal/output';
import { refuseInAgentsTree } from './terminal/runningWorkspaces';

export const alerts = command({
  summary: 'Show whether you are alerted, or turn that on or off',
  operands: { state: 'optional' },
  flags: {
    command: {
      value: 'TEXT',
      help: 'Also run this shell command for each alert, with DOTCRAFT_ALERT_TITLE and DOTCRAFT_ALERT_BODY set. An empty one removes it.',
    },
    test: { help: 'Run that command once, now.' },
  },
  examples: ['alerts off', `alerts --command 'echo "$DOTCRAFT_ALERT_TITLE" >>alerts.log'`],
  async run({ state, command: script, test }) {
    const home = os.homedir();
    if (state !== undefined && state !== 'on' && state !== 'off') throw new UsageError('alerts takes on or off.');
    if (script !== undefined) {
      await refuseInAgentsTree('alerts --command');
      setAlertCommand(home, script);
    }
    if (state) setAlerts(home, state === 'on');
    out.line(`Desktop alerts are ${areAlertsOn(home) ? 'on' : 'off'}.`);
    if (alertCommand(home)) out.line(`While they are on, each also runs: ${alertCommand(home)}`);
    if (!test) return 0;
    if (!alertCommand(home) || !areAlertsOn(home))
      throw new Error('There is nothing to test: it takes a command, and alerts that are on.');
    const options = { home, environment: () => loginEnvironment(process.env), log: (line: string) => err.line(line) };
    return (await runAlertCommand({ title: 'DotCraft', body: 'This is a test.' }, options)) ? 0 : 1;
  },
});
