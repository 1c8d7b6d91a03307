import type { Environment } from '../process/programs';
import { URL_WITH_LOGIN } from './toolchains';

const SECRET =
  /token|secret|passw|passphrase|credential|cookie|api_?key|(^|_)(key|pass|pat|auth|dsn|pwd|webhook)(_|$)/i;
/** These name places, sockets and proxies that are not there. */
const ELSEWHERE =
  /^(XDG_\w+|TMPDIR|TE?MP|(WAYLAND_)?DISPLAY|DBUS_\w+|SSH_\w+|WSL_INTEROP|DOCKER_HOST|GO(MOD)?CACHE|DIRENV_\w+|(\w+_)?(https?|all|no)_?proxy|npm_config_(proxy|userconfig))$/i;

/** Without what looks like a secret, unless it is `wanted`. */
export const confinedVariables = (env: Environment, wanted: (name: string) => boolean): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(
      ([name, value = '']) =>
        !ELSEWHERE.test(name) && (wanted(name) || !(SECRET.test(name) || URL_WITH_LOGIN.test(value))),
    ),
  );
