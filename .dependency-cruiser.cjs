const mayImport = {
  protocol: [],
  transport: [],
  system: ['protocol'],
  client: ['protocol', 'transport', 'system', 'state'],
  state: ['protocol'],
  hub: ['protocol', 'transport', 'system', 'client'],
  server: ['protocol', 'transport', 'runtime'],
  runtime: ['system'],
  'hosts/cli': ['protocol', 'transport', 'system', 'client', 'state', 'hub', 'server', 'runtime'],
  'hosts/extension': ['protocol', 'transport', 'system', 'client', 'state'],
  'hosts/webview': ['protocol', 'state'],
};

/** The runtime's layers, from the top. Each part imports only from the lines below its own, and the shared files. */
const runtimeLayers = [
  ['automations'],
  ['imports', 'landing'],
  ['threads'],
  ['turns'],
  ['history'],
  ['checks', 'agents'],
  ['checkouts'],
  ['sandbox'],
  ['permissions'],
  ['changes', 'jobs'],
  ['git'],
];
const sharedFiles = '(model|errors|text|privateFile)\\.ts';

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([folder, others]) =>
      forbid(
        `imports-of-${folder}`,
        { path: `^src/${folder}/` },
        { path: '^src/', pathNot: `^src/(${[folder, ...others].join('|')})/` },
      ),
    ),
    ...runtimeLayers.flatMap((parts, index) =>
      parts.map(part => {
        const allowed = [part, ...runtimeLayers.slice(index + 1).flat()];
        return forbid(
          `layer-of-runtime/${part}`,
          { path: `^src/runtime/${part}/` },
          { path: '^src/runtime/', pathNot: `^src/runtime/((${allowed.join('|')})/|${sharedFiles})` },
        );
      }),
    ),
    forbid('runtime-shared-files', { path: `^src/runtime/${sharedFiles}` }, { path: '^src/runtime/[^/]+/' }),
    forbid(
      'runtime-folder-without-a-layer',
      {},
      { path: '^src/runtime/[^/]+/', pathNot: `^src/runtime/(${runtimeLayers.flat().join('|')})/` },
    ),
    forbid('vscode-in-the-extension-only', { pathNot: '^src/hosts/extension/' }, { path: '^vscode$|@types/vscode/' }),
    forbid('acp-behind-the-agent-interface', { pathNot: '^src/runtime/agents/acp/' }, { path: '@agentclientprotocol' }),
    forbid('no-io-in-pure-code', { path: '^src/(protocol|state|hosts/webview)/' }, { dependencyTypes: ['core'] }),
    forbid(
      'protocol-types-only-in-the-page',
      { path: '^src/hosts/webview/' },
      { path: '^src/protocol/', dependencyTypesNot: ['type-only'] },
    ),
    forbid('no-cycles', {}, { circular: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
