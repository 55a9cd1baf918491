// Runs `bun test` on one file and reads what it prints. Its JUnit report would be lost in a crash or a hang.
'use strict';
const { spawn } = require('child_process');
const { createInterface } = require('readline');
const events = require('./events.cjs');

const file = process.env.AUTOFIX_TEST_FILE;
const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/;
const child = spawn('bun', ['test', ...process.argv.slice(2)], { stdio: ['ignore', 'inherit', 'pipe'] });
let printed = [];
let count = 0;
let hasFailure = false;
let isRepeating = false;
let hasEnded = false;
let stray;

function errorOf(lines, hint) {
  const start = Math.max(0, lines.findIndex((line) => /^(error|\w*Error)\b.*:/.test(line)));
  const stack = lines.slice(start).join('\n');
  const message = stack.split(/\n[ \t]+at /)[0].trim();
  return events.describe({ message, stack }, hint || (/^error: expect\(/.test(message) ? 'assertion' : undefined));
}

// Bun does not say which test begins, so the file stands for the one that is running.
events.started({ key: 'running', file, names: [], pid: child.pid });

createInterface({ input: child.stderr }).on('line', (line) => {
  console.error(line);
  isRepeating = isRepeating || /^\d+ tests? (failed|skipped|todo):/.test(line);
  hasEnded = hasEnded || /^Ran \d+ tests? across|^error: regex .* matched 0 tests/.test(line);
  if (/^# Unhandled error/.test(line)) stray = printed = [];
  const [, status, name] = (!isRepeating && RESULT.exec(line)) || [];
  if (!status) return printed.push(line);
  const test = { key: String(++count), file, names: name.split(' > ') };
  hasFailure = hasFailure || status === 'fail';
  if (status === 'fail') events.finished(test, 'failed', errorOf(printed));
  else events.finished(test, status === 'pass' ? 'passed' : 'skipped');
  printed = [];
});

child.on('close', () => {
  if (!hasEnded) return;
  events.emit('forget', { key: 'running' });
  if (stray && !hasFailure) events.fileFailed(file, errorOf(stray, count ? undefined : 'load'));
  events.done();
});
