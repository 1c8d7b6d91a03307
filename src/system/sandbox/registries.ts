// The registries that the user's package managers are set to use.
import { runBriefly } from '../process/processTree';
import { findProgram, searchFolders, type Environment } from '../process/programs';
import { toolSettings } from './toolchains';

const USUAL = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'pypi.org', 'files.pythonhosted.org'],
  ...[
    'index.crates.io',
    'static.crates.io',
    'proxy.golang.org',
    'sum.golang.org',
    'rubygems.org',
    'index.rubygems.org',
  ],
  ...['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
];
const VARIABLES = /^((npm|pnpm)_config_.*registry|\w+_NPM_REGISTRY\w*|(PIP|UV)_\w*INDEX\w*|GOPROXY|CARGO_\w+_INDEX)$/i;
/** These also have settings for the whole machine. */
const QUESTIONS = [
  ['npm', 'config', 'list'],
  ['python3', '-m', 'pip', 'config', 'list'],
];

export const urlsIn = (text: string): URL[] =>
  (text.match(/https?:\/\/[^\s"'<>,|\\]+/g) ?? []).filter(url => URL.canParse(url)).map(url => new URL(url));

/** Those that the lines of a settings file name as a registry. */
export const registriesIn = (settings: string): URL[] =>
  urlsIn((settings.match(/^(?!\s*[#;]).*(registry|index|<url>).*$/gim) ?? []).join('\n'));

/** As far as is known without running anything. */
export function knownRegistries(env: Environment, home: string): URL[] {
  const settings = toolSettings(env, home).flatMap(([name, text = '']) => (name.includes('git') ? [] : text));
  const variables = Object.entries(env).flatMap(([name, value = '']) => (VARIABLES.test(name) ? value : []));
  return [
    ...USUAL.map(host => new URL(`https://${host}`)),
    ...registriesIn(settings.join('\n')),
    ...urlsIn(variables.join('\n')),
  ];
}

/** They are asked in the home, where no file of a project's can answer for the user, or run. */
export async function askForRegistries(env: Environment, home: string): Promise<URL[]> {
  const answers = QUESTIONS.map(async ([name = '', ...args]) => {
    const command = findProgram(name, searchFolders(env), home);
    const quiet = { ...env, npm_config_update_notifier: 'false', npm_config_logs_max: '0' };
    return (command && (await runBriefly({ command, args }, { cwd: home, env: quiet })).output) ?? '';
  });
  return registriesIn((await Promise.all(answers)).join('\n'));
}
