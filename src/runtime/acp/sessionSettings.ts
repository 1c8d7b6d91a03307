import type { ClientContext, SessionConfigOption, SessionModeState } from '@agentclientprotocol/sdk';
import type { Choice } from '../agent';
import { TurnFailure } from '../errors';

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

interface Selector {
  initial: string;
  current: string;
  choices: Choice[];
  set(value: string): Promise<unknown>;
}

const choice = (id: string, displayName: string, description?: string | null): Choice => ({
  id,
  displayName,
  description: description ?? undefined,
});

/** A session's model and mode, whichever of ACP's two ways the agent offers them in. */
export class SessionSettings {
  private readonly model?: Selector;
  private readonly mode?: Selector;
  /** Codex plans through an option apart from its mode. */
  private readonly planning?: Selector;

  constructor(
    agent: ClientContext,
    sessionId: string,
    { modes, models, configOptions }: OfferedSettings,
    private readonly askingMode?: string,
  ) {
    const selector = (current: string, choices: Choice[], set: Selector['set']): Selector => ({
      initial: current,
      current,
      choices,
      set,
    });
    const fromOption = (name: string): Selector | undefined => {
      const option =
        configOptions?.find(({ id }) => id === name) ?? configOptions?.find(({ category }) => category === name);
      if (option?.type !== 'select') return undefined;
      const choices = option.options
        .flatMap(entry => ('options' in entry ? entry.options : [entry]))
        .map(entry => choice(entry.value, entry.name, entry.description));
      return selector(option.currentValue, choices, value =>
        agent.request('session/set_config_option', { sessionId, configId: option.id, value }),
      );
    };
    this.planning = fromOption('collaboration_mode');
    this.model = fromOption('model');
    this.mode = fromOption('mode');
    if (models && !this.model) {
      const choices = models.availableModels.map(entry => choice(entry.modelId, entry.name, entry.description));
      this.model = selector(models.currentModelId, choices, modelId =>
        agent.request('session/set_model', { sessionId, modelId }),
      );
    }
    if (modes) {
      const choices = modes.availableModes.map(entry => choice(entry.id, entry.name, entry.description));
      this.mode = selector(modes.currentModeId, choices, modeId =>
        agent.request('session/set_mode', { sessionId, modeId }),
      );
    }
  }

  get models(): Choice[] {
    if (!this.model) return [];
    const { initial, choices } = this.model;
    return (offers(this.model, initial) ? choices : [choice(initial, initial), ...choices]).map(entry => ({
      ...entry,
      isDefault: entry.id === initial,
    }));
  }

  /** `agent` stands for the asking mode. The agent's other modes get a prefix, since Codex calls one that never asks `agent`. */
  get modes(): Choice[] {
    const native = this.mode?.choices ?? [];
    const asking = native.find(({ id }) => id === this.defaultMode) ?? choice('', 'Agent');
    const plan = native.find(({ id }) => id === 'plan') ?? this.planning?.choices.find(({ id }) => id === 'plan');
    const others = native
      .filter(entry => entry !== asking && entry !== plan)
      .map(entry => ({ ...entry, id: NATIVE + entry.id }));
    return [{ ...asking, id: 'agent', isDefault: true }, ...(plan ? [plan] : []), ...others];
  }

  get defaultMode(): string | undefined {
    return offers(this.mode, this.askingMode) ? this.askingMode : this.mode?.initial;
  }

  /** The agent changed something by itself, so the next turn sets everything again. */
  forget(): void {
    for (const selector of [this.model, this.mode, this.planning]) if (selector) selector.current = '';
  }

  async apply(model: string | undefined, mode = 'agent'): Promise<void> {
    if (!this.modes.some(({ id }) => id === mode))
      throw new TurnFailure(
        'unsupported',
        `This agent has no mode "${mode.replace(NATIVE, '')}". Choose another mode.`,
      );
    const plansByMode = mode === 'plan' && offers(this.mode, 'plan');
    await select(
      this.mode,
      mode.startsWith(NATIVE) ? mode.slice(NATIVE.length) : plansByMode ? 'plan' : this.defaultMode,
    );
    await select(this.planning, mode === 'plan' ? 'plan' : this.planning?.choices.find(({ id }) => id !== 'plan')?.id);
    await select(this.model, model ?? this.model?.initial);
  }
}

const offers = (selector: Selector | undefined, id: string | undefined): boolean =>
  selector?.choices.some(entry => entry.id === id) ?? false;

async function select(selector: Selector | undefined, value: string | undefined): Promise<void> {
  if (!selector || value === undefined || selector.current === value) return;
  await selector.set(value);
  selector.current = value;
}
