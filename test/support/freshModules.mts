// The unit tests share their workers. This keeps one file's mocks and module state from the next.
import { vi } from 'vitest';

vi.resetModules();
