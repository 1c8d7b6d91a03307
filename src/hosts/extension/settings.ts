import * as vscode from 'vscode';
import type { RuntimeTools } from '../../protocol/hub';
import type { ToastScope } from '../../state/toastRules';

interface Settings {
  setUp: 'ask' | 'always';
  notifications: ToastScope;
  'hub.kind': 'auto' | 'dotcraft' | 'bundled';
  'hub.executable': string;
  runtimeTools: RuntimeTools;
  [serviceExecutable: `services.${string}.executable`]: string;
  'editorLink.enabled': boolean;
  trace: boolean;
}

/** The manifest supplies every default. */
export const setting = <Name extends keyof Settings>(name: Name): Settings[Name] =>
  vscode.workspace.getConfiguration('dotcraft').get(name) as Settings[Name];

export function onSettingChange(name: keyof Settings | 'services', listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration(
    event => event.affectsConfiguration(`dotcraft.${name}`) && listener(),
  );
}
