import { build } from './project.mjs';

build(...process.argv.slice(2));
