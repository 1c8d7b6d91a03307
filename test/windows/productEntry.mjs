// The parts of the product that the suite calls directly, bundled so that Windows' Node can load them.
export { Journal } from '../../src/runtime/changes/journal';
export { contentIdOf } from '../../src/runtime/changes/objectStore';
export { commandPath, installCommand } from '../../src/system/installedCommand';
export { ignoresCase } from '../../src/system/paths';
