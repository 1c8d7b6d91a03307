import type { VNode } from 'preact';
import type { ChatView } from '../../state/chatMessages';
import { Button, Icon } from './controls';
import { BannerView } from './dock/banner';
import { post, runCommand, t } from './host';
import { isMac } from './words';

function Install({ view: { installable, settingUp } }: { view: ChatView }): VNode {
  return (
    <section class="install" aria-label={t('Install an agent')}>
      <h2>{t('Install an agent')}</h2>
      <p class="aside">{t('No coding agent was found. Each of these works with your own login or key.')}</p>
      <ul>
        {installable.map(({ id, name, detail }) => (
          <li key={id}>
            <span class="name">
              {name}
              <span class="aside name">{detail}</span>
            </span>
            {settingUp === id && <Icon name="loading" spin />}
            <Button
              title={t('Install {0}', name)}
              disabled={!!settingUp}
              onClick={() => post({ type: 'installAgent', id })}
            >
              {t('Install')}
            </Button>
          </li>
        ))}
      </ul>
      <Button look="link" onClick={() => runCommand('openAgentsFile')}>
        {t('Add any ACP agent')}
      </Button>
    </section>
  );
}

function RecentThreads({ threads }: { threads: ChatView['recentThreads'] }): VNode {
  return (
    <section class="recent" aria-label={t('Recent threads')}>
      <h2>{t('Recent threads')}</h2>
      {threads.map(({ id, name, detail }) => (
        <button key={id} type="button" class="line" title={name} onClick={() => post({ type: 'openThread', id })}>
          <span class="name">{name}</span>
          <span class="aside">{detail}</span>
        </button>
      ))}
    </section>
  );
}

function Importable({ conversations, hasMore }: NonNullable<ChatView['importable']>): VNode {
  return (
    <section class="recent" aria-label={t('From your agents')}>
      <h2>{t('From your agents')}</h2>
      {conversations.map(({ id: sessionId, providerId, name, detail }) => (
        <button
          key={sessionId}
          type="button"
          class="line"
          title={name}
          onClick={({ detail: clicks }) => clicks <= 1 && post({ type: 'import', providerId, sessionId })}
        >
          <span class="name">{name}</span>
          <span class="aside">{detail}</span>
        </button>
      ))}
      {hasMore && (
        <Button look="link" onClick={() => runCommand('importConversation')}>
          {t('Import a Conversation…')}
        </Button>
      )}
    </section>
  );
}

function Keys({ view }: { view: ChatView }): VNode {
  const primary = isMac ? '⌘' : 'Ctrl+';
  const keys = [
    ['@', t('Name a file or folder')],
    ...(view.can.listCommands ? [['/', t("Use one of the agent's commands")]] : []),
    ['↑', t('Recall a message')],
    [`${primary}Enter`, t('Correct a running turn')],
    ['Esc', t('Stop')],
    [`${primary}'`, t('Come here from anywhere')],
    [isMac ? "⇧⌘'" : "Ctrl+Shift+'", t('Add the selection')],
  ];
  return (
    <dl class="keys" aria-label={t('Keys')}>
      {keys.map(([key, use]) => (
        <div key={key}>
          <dt>{use}</dt>
          <dd>
            <kbd>{key}</kbd>
          </dd>
        </div>
      ))}
      <div>
        <dt>{t('The last two are also in the command palette: DotCraft: Focus Chat, and Add Selection.')}</dt>
      </div>
    </dl>
  );
}

/** What stands in place of the transcript while there is none: the one next step, or else recent threads and the keys. */
export function Welcome({ view }: { view: ChatView }): VNode {
  const { loading, connected, banners, installable, recentThreads, canSend } = view;
  return (
    <div class="empty">
      {loading ? (
        <Icon name="loading" spin />
      ) : !connected ? (
        banners.map(banner => <BannerView key={banner.text} {...banner} />)
      ) : installable.length > 0 ? (
        <Install view={view} />
      ) : (
        canSend && (
          <>
            {recentThreads.length > 0 && <RecentThreads threads={recentThreads} />}
            {view.importable && <Importable {...view.importable} />}
            <Keys view={view} />
          </>
        )
      )}
    </div>
  );
}
