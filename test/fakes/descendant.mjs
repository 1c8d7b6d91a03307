// Stands in for a dev server that an agent has started. It notes its pid, and stays for ten minutes.
import fs from 'node:fs';

fs.appendFileSync('descendants', `${process.pid}\n`);
setTimeout(() => {}, 600_000);
