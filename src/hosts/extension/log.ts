import * as vscode from 'vscode';
import { redact } from '../../system/logging/secrets';

/** The extension's log. Everything passes through here, which is where tokens are removed. */
export class ExtensionLog implements vscode.Disposable {
  readonly channel = vscode.window.createOutputChannel('DotCraft', { log: true });

  readonly info = (message: string): void => this.channel.info(redact(message));
  readonly error = (message: string): void => this.channel.error(redact(message));

  dispose(): void {
    this.channel.dispose();
  }
}
