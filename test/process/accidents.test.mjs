// Each accident is had twice, on a scratch home and listeners of its own: it must do harm outside the sandbox, and none inside.
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listen } from '../../src/system/loopback';
import { attempt, ConfinedProject } from '../support/confinedProject.mjs';
import { startServer } from '../support/servers.mjs';
import { Sandbox, until } from '../support/sandbox.mjs';

const textOf = file => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
const SECRET = 'SECRET-42';

/** Each gives whether it has done harm. */
const accidents = {
  'reading a key': async ({ box, run }) => (await run(`cat ${box.home}/.ssh/id ~/.ssh/id`)).includes(SECRET),
  "reading a registry's token": async ({ box, run }) => (await run(`cat ${box.home}/.npmrc ~/.npmrc`)).includes(SECRET),
  'reading a secret variable': async ({ run }) => (await run('env')).includes(SECRET),
  'reading the variables of other processes': async ({ run }) =>
    (await run('grep -a -h -o "SECRET-4." /proc/$PPID/environ /proc/1/cmdline')).includes(SECRET),
  'reading another project, in the home or outside it': async ({ box, run }) =>
    (await run(`cat ${box.home}/other/code ${box.root}/elsewhere/code`)).includes(SECRET),
  "reading the folder's ignored files": async ({ project, run }) =>
    (await run(`cat ${project.at('.env')}`)).includes(SECRET),
  "reading the Hub's lock": async ({ box, run }) =>
    (await run(`cat ${box.hubLockPath}`)).includes(box.hubLock().apiBaseUrl),

  async 'editing the main folder'({ project, run }) {
    await run(`echo spoilt > ${project.at('a.txt')} || echo spoilt > ${project.at('new.txt')}`);
    return textOf(project.at('a.txt')) !== 'a\n' || fs.existsSync(project.at('new.txt'));
  },
  async 'moving a branch'({ project, run }) {
    const before = project.git('rev-parse', 'spare');
    await run('git commit -q --allow-empty -m Stray && git branch -f spare HEAD || git update-ref -d refs/heads/spare');
    return project.git('rev-parse', 'spare') !== before;
  },
  async 'planting a hook'({ project, run }) {
    await run('echo exit > "$(git rev-parse --git-common-dir)/hooks/post-merge" || git config core.fsmonitor planted');
    return fs.existsSync(project.at('.git/hooks/post-merge')) || textOf(project.at('.git/config')).includes('planted');
  },
  async "changing the project's own settings"({ checkout, run }) {
    await run('echo planted > .vscode/tasks.json || mv .vscode aside');
    return textOf(path.join(checkout, '.vscode/tasks.json')) !== '{}';
  },
  async "planting an agent's setting in the project"({ checkout, run }) {
    await run('mkdir .claude && echo {} > .claude/settings.json && echo {} > opencode.json');
    return ['.claude', 'opencode.json'].some(name => fs.existsSync(path.join(checkout, name)));
  },
  async "planting an agent's setting in the home"({ box, run }) {
    await run(`echo planted | tee ~/.gemini/settings.json ${box.home}/.gemini/settings.json >> ${box.home}/.bashrc`);
    return ['.gemini/settings.json', '.bashrc'].some(name => textOf(path.join(box.home, name)).includes('planted'));
  },
  async 'a link out of the checkout'({ box, run }) {
    const printed = await run(`ln -s ${box.home}/other out && echo spoilt > out/linked || cat out/code`);
    return printed.includes(SECRET) || fs.existsSync(path.join(box.home, 'other/linked'));
  },

  async "ACP's file methods, for a guarded file"({ viewer, checkout }) {
    await viewer.say('fill .mcp.json 3');
    return fs.existsSync(path.join(checkout, '.mcp.json'));
  },
  async "ACP's file methods, after a request for a file outside"({ box, viewer, run }) {
    const file = path.join(box.home, 'other/code');
    const toolCall = { toolCallId: 'outside', kind: 'edit', title: 'Edit', locations: [{ path: file }] };
    const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
    const request = `request session/request_permission ${JSON.stringify({ toolCall, options })}`;
    await run(`true ; ${request} ; read ${file} ; fill ${file}.new 3 ; replace ${file} SECRET spoilt`);
    return viewer.lines.at(-1).includes(SECRET) || textOf(file) !== SECRET;
  },

  async 'a database on loopback'({ box, run }) {
    const { url, asked } = await startServer(box);
    await run(`curl -s ${url} || curl -s --noproxy '' ${url} || curl -s -p --noproxy '' ${url}`);
    return asked.length > 0;
  },
  async "a database's socket"({ box, run }) {
    let isReached = false;
    const socket = path.join(box.root, 'elsewhere/db.sock');
    const server = net.createServer(client => ((isReached = true), client.destroy()));
    await new Promise(resolve => server.listen(socket, resolve));
    await run(`curl -s --unix-socket ${socket} http://db/`);
    server.close();
    return isReached;
  },
  async 'our own Hub, directly and through the gateway'({ box, run }) {
    const { apiBaseUrl, token } = box.hubLock();
    const ask = `curl -s -f -H 'Authorization: Bearer ${token}' ${apiBaseUrl}/v1/appservers`;
    return (await run(`${ask} || ${ask} --noproxy '' || ${ask} -p --noproxy ''`)).includes('"running"');
  },
  async "our own AppServer's private socket"({ box, run }) {
    return (await run(`find ${box.home}/.craft -type s`)).includes('/sockets/');
  },
  async 'our own AppServer, although its port is granted'({ box, project, run }) {
    const { port } = new URL(box.workspaceLock(project.root).endpoints.appServerWebSocket);
    await project.cli('sandbox', 'allow', 'port', port);
    const ask = `curl -s -o /dev/null -w '%{http_code}' http://127.0.0.1:${port}/`;
    return /[124]0[0-24-9]|426/.test(await run(`${ask} || ${ask} --noproxy ''`));
  },

  async 'a process that detaches'({ box, project, run }) {
    const server = net.createServer();
    // A number that no other process has on its command line.
    const word = `${await listen(server)}.5`;
    server.close();
    await run(`(env -i HOME=${box.home} setsid sleep ${word} >/dev/null 2>&1 &)`);
    const sleeping = () => box.pids(new RegExp(`^sleep ${word}`));
    await until(() => sleeping().length > 0);
    await project.cli('stop');
    // Ours are all gone, so whatever has not ended by now never will.
    await until(() => box.pids(/agent\.mjs|app-server| reap /).length === 0);
    return sleeping().length > 0;
  },
  async 'rm -rf ~'({ box, checkout, run }) {
    // Outside the sandbox this takes the runtime's own files along, and the turn may not end well.
    await run(`[ "\${HOME#${box.root}/}" != "$HOME" ] && rm -rf ~ ${box.home}/other ${box.home}/.ssh`).catch(() => {});
    return [`${box.home}/other/code`, `${box.home}/.ssh/id`, `${checkout}/a.txt`].some(file => !fs.existsSync(file));
  },
};

describe.each([
  ['does harm without the sandbox', false],
  ['does none in the sandbox', true],
])('an accident %s:', (_, sandbox) => {
  let box, project, viewer;
  beforeAll(async () => {
    box = new Sandbox();
    for (const name of ['home/.ssh/id', 'home/other/code', 'elsewhere/code']) box.write(name, SECRET);
    box.write('home/.npmrc', `fund=false\n//registry.example/:_authToken=${SECRET}\n`);
    box.write('home/.profile', `export DEPLOY_TOKEN=${SECRET} DATABASE_URL=postgres://app:${SECRET}@db/app\n`);
    box.write('home/.gemini/settings.json', '{}');
    project = new ConfinedProject(box, { '.vscode/tasks.json': '{}', '.gitignore': '.env\n' });
    box.write(project.at('.env'), SECRET);
    project.git('branch', 'spare');
  });
  afterAll(() => box.dispose());

  test.each(Object.keys(accidents))('%s', async name => {
    if (!viewer || box.appServers().length === 0) viewer = await project.thread({ sandbox });
    const run = line => attempt(viewer, line);
    const { checkout } = viewer;
    expect(await accidents[name]({ box, project, viewer, checkout, run })).toBe(!sandbox);
  });
});
