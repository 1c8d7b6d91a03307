// Two changes to the ACP SDK as it is bundled. Together they cost an agent's first start more than Node's own start does.
import fs from 'node:fs';

/** A schema's declaration, which ends where the next line is not indented and closes nothing. */
const SCHEMA = /^((?:export )?const z[A-Z]\w* = )(.*?);\n(?![ }\])])/gms;

function rewriting(pattern, rewrite) {
  return ({ path }) => {
    const source = fs.readFileSync(path, 'utf8');
    if (!source.match(pattern)) throw new Error(`${path} has changed, so see whether it still needs rewriting.`);
    return { contents: rewrite(source) };
  };
}

export const leanAcpSdk = {
  name: 'lean-acp-sdk',
  setup(build) {
    // It builds some 250 schemas as it loads, of which a client uses a handful.
    build.onLoad(
      { filter: /@agentclientprotocol.sdk.dist.v1.schema.(zod|guards)\.gen\.js$/ },
      rewriting(SCHEMA, source => source.replace(SCHEMA, '$1/* @__PURE__ */ z.lazy(() => $2);\n')),
    );
    // A message on a channel makes Node 22 load all of `fetch`. Without channels, the SDK takes `setImmediate`.
    build.onLoad(
      { filter: /@agentclientprotocol.sdk.dist.core.jsonrpc\.js$/ },
      rewriting(/typeof MessageChannel/, source => `const MessageChannel = undefined;\n${source}`),
    );
  },
};
