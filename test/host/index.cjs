// The entry that VS Code calls to run the extension-host suite.
const path = require('node:path');
const Mocha = require('mocha');

exports.run = () =>
  new Promise((resolve, reject) => {
    const runner = new (Mocha.Mocha ?? Mocha)({ timeout: 60_000, color: false })
      .addFile(path.join(__dirname, 'suite.cjs'))
      .addFile(path.join(__dirname, 'tabs.cjs'))
      .run(failures => {
        console.log(`host suite: ${runner.stats.passes} ok, ${failures} not ok`);
        if (failures > 0 || runner.stats.passes === 0) reject(new Error('The extension-host suite failed.'));
        else resolve();
      });
  });
