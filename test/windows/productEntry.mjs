// The parts of the product that the suite calls directly, bundled so that Windows' Node can load them.
export { Journal } from '../../src/runtime/changes/restore/journal';
export { contentIdOf } from '../../src/runtime/changes/store/objectStore';
export { commandPath, installCommand } from '../../src/system/install/installedCommand';
export { ignoresCase } from '../../src/system/fs/paths';
