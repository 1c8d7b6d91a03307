// A small project, and a model that works on it as a real one would: reads, searches, five edits, tests and an answer.
import path from 'node:path';
import type { Call } from './agentTools.mjs';
import { gate, type Model } from './scriptedModel.mjs';

const user = (name: string, expression: string) =>
  `import { total } from '../cart/total.js';\n\nexport function ${name}(order) {\n  const amount = total(order.items);\n  return ${expression};\n}\n`;

export const shopFiles = {
  'src/cart/total.js':
    'export function total(items) {\n  let sum = 0;\n  for (const item of items) {\n    sum += item.price;\n  }\n  return sum;\n}\n',
  'src/checkout/receipt.js': user('receipt', '`Total: ${amount}`'),
  'src/checkout/shipping.js': user('shipping', 'amount > 50 ? 0 : 5'),
  'src/reports/monthlyRevenue.js': user('revenue', '{ id: order.id, amount }'),
  'test/total.test.js': [
    "import assert from 'node:assert';",
    "import { total } from '../src/cart/total.js';\n",
    'const sum = total([{ price: 5, quantity: 2 }]);',
    'const expected = 5;',
    'if (sum !== expected) {',
    '  console.error(`FAIL counts the quantity\\n  expected ${expected}, got ${sum}\\n  at test/total.test.js:5:1`);',
    '  process.exit(1);',
    '}',
    "assert.ok(sum > 0);\nconsole.log('1 test passed');\n",
  ].join('\n'),
  'package.json': '{ "type": "module", "scripts": { "test": "node test/total.test.js" } }\n',
};

export const shopTask =
  'The total in @src/cart/total.js ignores the quantity. Fix it, and check everything that uses it.';

const answer = `The total now counts **quantity**. The cause was \`src/cart/total.js:3-5\`, which added each price once.

| File | Change | Why |
| --- | --- | --- |
| \`src/cart/total.js\` | Multiplies by the quantity | Two of an item were charged as one |
| \`src/checkout/receipt.js\` | Prints two decimals | Totals can now have fractions |
| \`src/checkout/shipping.js\` | Free from 50, inclusive | Matches the shop's terms |
| \`src/reports/monthlyRevenue.js\` | Adds the item count | Explains the jump in revenue |

- [x] Fix the total
- [x] Update the test
- [ ] Recompute last month's report

To check it yourself:

\`\`\`sh
npm test
\`\`\``;

/** Gives a gate that holds the model while the turn is under way, before its last command. */
export function scriptShopTask(model: Model, folder: string) {
  const at = (file: string) => path.join(folder, file);
  const search = (pattern: string) => ({
    call: (names: string[]): Call => [names.find(name => /grep|search_file/.test(name)) ?? 'absent', { pattern }],
  });
  const edit = (file: string, from: string, to: string) => [{ edit: { file: at(file), from, to } }];
  const pause = gate();
  model.on(
    'ignores the quantity',
    [
      { thought: '**Finding where the total is used**\n\nI should read the cart, then its callers.' },
      { read: at('src/cart/total.js') },
      search('total\\('),
      search('quantity'),
    ],
    Object.keys(shopFiles)
      .slice(1, 5)
      .map(file => ({ read: at(file) })),
    [
      '`total` adds each price once. Three modules call it, so I will fix it first.',
      ...edit(
        'src/cart/total.js',
        '    sum += item.price;',
        '    const quantity = item.quantity ?? 1;\n    sum += item.price * quantity;',
      ),
    ],
    edit('src/checkout/receipt.js', '${amount}`', '${amount.toFixed(2)}`'),
    edit('src/checkout/shipping.js', 'amount > 50', 'amount >= 50'),
    edit('src/reports/monthlyRevenue.js', 'amount };', 'amount, items: order.items.length };'),
    [{ run: 'npm test --silent' }],
    ['The test expected the old, wrong total.', ...edit('test/total.test.js', 'expected = 5', 'expected = 10')],
    [pause, { run: 'npm test --silent' }],
    [answer],
  );
  return pause;
}
