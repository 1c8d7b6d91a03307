import { RequestError, type SessionConfigOption, type SessionModeState } from '@agentclientprotocol/sdk';
import type { AgentOptions, AgentSettings, Choice, ModeEffect } from '../../agent';
import { TurnFailure } from '../../../errors';
import { distrustText } from '../../catalog/trust';
import type { AgentConnection } from '../connection/agentConnection';
import { AUTH_REQUIRED, reasonOf } from '../failures';

const NATIVE = 'native:';

/** The part of a new, loaded or resumed session's reply that offers choices. `models` predates config options. */
export interface OfferedSettings {
  modes?: SessionModeState | null;
  models?: {
    currentModelId: string;
    availableModels: { modelId: string; name: string; description?: string | null }[];
  } | null;
  configOptions?: SessionConfigOption[] | null;
}

interface Selector extends Choice {
  initial: string;
  current: string;
  choices: Choice[];
  /** The method and the parameters that choose a value. */
  setter(value: string): [string, object];
}

const choice = (id: string, displayName: string, description?: string | null): Choice => ({
  id,
  displayName,
  description: description ?? undefined,
});

const offers = (selector: Selector | undefined, id: string | undefined): boolean =>
  selector?.choices.some(entry => entry.id === id) ?? false;

/** Codex plans through an option apart from its mode. */
const ROLES = ['mode', 'collaboration_mode', 'model'];

function selectorOf(option: SessionConfigOption): Selector {
  const current = String(option.currentValue);
  const choices =
    option.type === 'select'
      ? option.options
          .flatMap(entry => ('options' in entry ? entry.options : [entry]))
          .map(entry => choice(entry.value, entry.name, entry.description))
      : [choice('true', 'On'), choice('false', 'Off')];
  const typed = (value: string): object =>
    option.type === 'select' ? { value } : { type: 'boolean', value: value === 'true' };
  const setter: Selector['setter'] = value => ['session/set_config_option', { configId: option.id, ...typed(value) }];
  return { ...choice(option.id, option.name, option.description), initial: current, current, choices, setter };
}

/** A session's model, mode and other options, whichever of ACP's two ways the agent offers them in. */
export class SessionSettings {
  /** By role, or else by id. */
  private readonly selectors = new Map<string, Selector>();
  private hasModeMethod = false;
  private applying = false;

  constructor(
    private readonly connection: AgentConnection,
    private readonly sessionId: string,
    private readonly askingMode: string | undefined,
    /** The agent has changed its mode by itself. */
    private readonly onModeChange: (mode: string) => void,
  ) {}

  take({ modes, models, configOptions }: OfferedSettings): void {
    const legacy = (id: string, current: string, choices: Choice[]): void => {
      const setter: Selector['setter'] = value => [`session/set_${id}`, { [`${id}Id`]: value }];
      this.selectors.set(id, { id, displayName: id, initial: current, current, choices, setter });
    };
    this.selectors.clear();
    this.hasModeMethod = !!modes;
    if (modes)
      legacy(
        'mode',
        modes.currentModeId,
        modes.availableModes.map(entry => choice(entry.id, entry.name, entry.description)),
      );
    this.optionsAre(
      configOptions?.filter(({ id, category }) => !modes || (id !== 'mode' && category !== 'mode')) ?? [],
    );
    if (models && !this.selectors.has('model'))
      legacy(
        'model',
        models.currentModelId,
        models.availableModels.map(entry => choice(entry.modelId, entry.name, entry.description)),
      );
  }

  get models(): Choice[] {
    return withDefault(this.selectors.get('model'));
  }

  get options(): AgentOptions['options'] {
    return [...this.selectors]
      .filter(([key]) => !ROLES.includes(key))
      .map(([, selector]) => ({
        ...choice(selector.id, selector.displayName, selector.description),
        choices: withDefault(selector),
      }));
  }

  /** `agent` stands for the asking mode. The agent's other modes get a prefix, since Codex calls one that never asks `agent`. */
  get modes(): Choice[] {
    const native = this.selectors.get('mode')?.choices ?? [];
    const asking = native.find(({ id }) => id === this.defaultMode) ?? choice('', 'Agent');
    const plan = [...native, ...(this.selectors.get('collaboration_mode')?.choices ?? [])].find(
      ({ id }) => id === 'plan',
    );
    const others = native
      .filter(entry => entry !== asking && entry !== plan && !this.whyWithheld(NATIVE + entry.id))
      .map(entry => ({ ...entry, id: NATIVE + entry.id }));
    return [{ ...asking, id: 'agent', isDefault: true }, ...(plan ? [plan] : []), ...others];
  }

  get defaultMode(): string | undefined {
    const mode = this.selectors.get('mode');
    return offers(mode, this.askingMode) ? this.askingMode : mode?.initial;
  }

  get modeInForce(): string {
    const current = this.selectors.get('mode')?.current;
    if (current === 'plan' || this.selectors.get('collaboration_mode')?.current === 'plan') return 'plan';
    return current === this.defaultMode ? 'agent' : NATIVE + current;
  }

  get allows(): ModeEffect['allows'] {
    return this.allowedIn(this.modeInForce);
  }

  isStricterThan(other = 'agent'): boolean {
    const freedom = (mode: string): number =>
      mode === 'plan' ? -1 : [undefined, 'edits', 'everything'].indexOf(this.allowedIn(mode));
    return freedom(this.modeInForce) < freedom(other);
  }

  modeIs(modeId: string): void {
    this.noting(() => Object.assign(this.selectors.get('mode') ?? {}, { current: modeId }));
  }

  /** The whole list, which can change with the model. */
  optionsAre(options: SessionConfigOption[]): void {
    this.noting(() => {
      const roleOf = (option: SessionConfigOption): string =>
        ROLES.find(
          role =>
            option === (options.find(({ id }) => id === role) ?? options.find(({ category }) => category === role)),
        ) ?? option.id;
      const fresh = new Map(options.map(option => [roleOf(option), selectorOf(option)]));
      for (const key of this.selectors.keys()) if (!ROLES.includes(key) && !fresh.has(key)) this.selectors.delete(key);
      for (const [key, selector] of fresh) {
        const known = this.selectors.get(key);
        const keepsDefault = known && (ROLES.includes(key) || offers(selector, known.initial));
        if (key === 'mode' && this.hasModeMethod && known) known.current = selector.current;
        else this.selectors.set(key, keepsDefault ? { ...selector, initial: known.initial } : selector);
      }
    });
  }

  async apply({ model, mode = 'agent', options = {} }: AgentSettings): Promise<void> {
    const { selectors } = this;
    if (!this.modes.some(({ id }) => id === mode))
      throw new TurnFailure(
        'unsupported',
        this.whyWithheld(mode) ?? `This agent has no mode "${mode.replace(NATIVE, '')}". Choose another mode.`,
      );
    const plansByMode = mode === 'plan' && offers(selectors.get('mode'), 'plan');
    this.applying = true;
    try {
      // The model goes first, because it can bring other modes and options.
      await this.select('model', model ?? selectors.get('model')?.initial);
      await this.select(
        'mode',
        mode.startsWith(NATIVE) ? mode.slice(NATIVE.length) : plansByMode ? 'plan' : this.defaultMode,
      );
      await this.select(
        'collaboration_mode',
        selectors.get('collaboration_mode')?.choices.find(({ id }) => (id === 'plan') === (mode === 'plan'))?.id,
      );
      for (const [key, selector] of [...selectors])
        if (!ROLES.includes(key) && offers(selector, options[key])) await this.select(key, options[key]);
    } finally {
      this.applying = false;
    }
  }

  /** An agent offers its looser modes also where it will refuse them. */
  private whyWithheld(mode: string): string | undefined {
    return this.allowedIn(mode) && distrustText(this.connection.launched.provider, 'it has no mode that asks less');
  }

  private allowedIn(mode: string): ModeEffect['allows'] {
    const id = mode.startsWith(NATIVE) ? mode.slice(NATIVE.length) : '';
    const usual = /^(auto.?edits?|accept.?edits)$/i.test(id)
      ? 'edits'
      : /^(yolo|bypass.?permissions)$/i.test(id)
        ? 'everything'
        : undefined;
    return this.connection.quirks?.looserModes?.[id] ?? usual;
  }

  private noting(change: () => void): void {
    const before = this.modeInForce;
    change();
    if (!this.applying && this.modeInForce !== before) this.onModeChange(this.modeInForce);
  }

  private async select(key: string, value: string | undefined): Promise<void> {
    const selector = this.selectors.get(key);
    if (!selector || value === undefined || selector.current === value) return;
    const refusal = (reason: string): TurnFailure => {
      const name = selector.choices.find(({ id }) => id === value)?.displayName ?? value;
      return new TurnFailure(
        key === 'model' ? 'modelError' : 'unsupported',
        `${this.connection.name} refused "${name}"${reason}. Choose again, then send again.`,
      );
    };
    const [method, params] = selector.setter(value);
    const reply = await this.connection
      .request<OfferedSettings | null>(method, { sessionId: this.sessionId, ...params })
      .catch((error: unknown) => {
        const isRefusal = error instanceof RequestError && error.code !== AUTH_REQUIRED && this.connection.isAlive;
        throw isRefusal ? refusal(` (${reasonOf(error)})`) : error;
      });
    Object.assign(this.selectors.get(key) ?? {}, { current: value });
    if (reply?.configOptions?.length) this.optionsAre(reply.configOptions);
    // An agent may spell a model in its own way, but a mode that did not take must stop the prompt.
    if (key !== 'model' && ROLES.includes(key) && this.selectors.get(key)?.current !== value) throw refusal('');
  }
}

function withDefault(selector?: Selector): Choice[] {
  if (!selector) return [];
  const { initial, choices } = selector;
  return (offers(selector, initial) ? choices : [choice(initial, initial), ...choices]).map(entry => ({
    ...entry,
    isDefault: entry.id === initial,
  }));
}
