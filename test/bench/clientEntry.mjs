// The product's client code, bundled so that the benchmarks run it as the extension does.
export { AppServerClient } from '../../src/client/connection/appServerClient';
export { conversationCapabilities, Conversations } from '../../src/client/threads/conversations';
export { FolderConnection } from '../../src/client/connection/folderConnection';
export { HubSession } from '../../src/client/hub/hubSession';
export { defaultTiming } from '../../src/client/timing';
export { OpenThread } from '../../src/client/threads/openThread';
