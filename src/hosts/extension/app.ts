import type { LaunchSettings } from '../../client/hub/hubProgram';
import type { ReviewNotes } from './changes/reviewNotes';
import type { FolderContext } from './folder';
import type { Folders } from './folders';

/** What every feature of a window is given. */
export interface App extends FolderContext {
  launchSettings: () => LaunchSettings;
  folders: Folders;
  notes: ReviewNotes;
}
