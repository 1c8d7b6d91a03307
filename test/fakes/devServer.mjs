// A dev server on loopback, which answers with its folder. Once it listens, it writes its port to the file that it is given.
import fs from 'node:fs';
import http from 'node:http';

const [file] = process.argv.slice(2);
const server = http.createServer((_, response) => response.end(process.cwd()));
server.listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => fs.writeFileSync(file, String(server.address().port)));
