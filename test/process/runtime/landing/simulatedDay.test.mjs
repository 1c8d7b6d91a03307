// Seeded days through the real command, against a user and a colleague who work meanwhile. SEED and RUNS choose others.
import { afterAll, test } from 'vitest';
import { endDay, takeStep } from '../../../simulation/steps.mjs';
import { World } from '../../../simulation/world.mjs';
import { sandbox } from '../../../support/fixtures.mjs';

const STEPS = 12;
const [first, runs] = [process.env.SEED ?? 1, process.env.RUNS ?? 4].map(Number);
const tally = {};

afterAll(() => process.env.RUNS && console.log(tally));

test.each(Array.from({ length: runs }, (_, index) => first + index))(
  'the day with seed %i harms nothing',
  async seed => {
    const seen = new Set();
    const world = new World(sandbox(), seed, seen);
    try {
      await world.configure();
      for (let step = 0; step < STEPS; step++) await takeStep(world);
      await endDay(world);
    } catch (error) {
      error.message += `\n\n${world.story.join('\n')}`;
      throw error;
    }
    for (const event of seen) tally[event] = (tally[event] ?? 0) + 1;
  },
);
