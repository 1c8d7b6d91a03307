import fs from 'node:fs';
import { packageExtension, vsixPath } from './project.mjs';

packageExtension();
console.log(`${vsixPath} (${Math.round(fs.statSync(vsixPath).size / 1024)} KB)`);
