// Runs tsc or tsd. Each file of type tests is one test, which fails if the checker finds an error in it.
'use strict';
const { spawnSync } = require('child_process');
const { join, resolve } = require('path');
const events = require('./events.cjs');

const [program, ...args] = process.argv.slice(2);
const files = JSON.parse(process.env.AUTOFIX_TYPE_TESTS);
// After an error in its settings or in the syntax of any file, tsc checks no types.
const STOPS_TSC = /^TS(1005|1109|1128|5\d\d\d|6053|2688):/;

function tsc() {
  const ours = ['--noEmit', '--pretty', 'false', '--listFiles'];
  const { stdout } = spawnSync(program, [...args, ...ours], { encoding: 'utf8', maxBuffer: 1 << 28 });
  const listed = new Set((stdout || '').split('\n'));
  const errors = [...(stdout || '').matchAll(/^(?:(.+?)\((\d+),\d+\): )?error (TS\d+: .*)/gm)].map(
    ([, file, line, message]) => ({ file: resolve(file || '.'), line, message }),
  );
  const isOwn = (file) => (error) => error.file === file || STOPS_TSC.test(error.message);
  return files.filter((file) => listed.has(file)).map((file) => [file, errors.filter(isOwn(file))]);
}

async function tsd() {
  const check = require(require.resolve('tsd', { paths: [process.cwd()] })).default;
  const option = (...names) => args.flatMap((word, index) => (names.includes(word) ? [args[index + 1]] : []));
  const cwd = resolve(args[0] && !args[0].startsWith('-') ? args[0] : '.');
  const testFiles = files.filter((file) => file.startsWith(join(cwd, '/'))).map((file) => file.slice(cwd.length + 1));
  if (!testFiles.length) return [];
  const found = await check({ cwd, typingsFile: option('-t', '--typings')[0], testFiles }).catch(({ message }) =>
    testFiles.map((fileName) => ({ fileName, message, severity: 'error' })),
  );
  const errors = found.filter(({ severity }) => severity === 'error').map((it) => ({ ...it, file: resolve(cwd, it.fileName) }));
  return testFiles.map((name) => join(cwd, name)).map((file) => [file, errors.filter((error) => error.file === file)]);
}

Promise.resolve(program === 'tsd' ? tsd() : tsc()).then((results) => {
  for (const [file, errors] of results) {
    const described = errors.map(({ file: where, line, message }) => {
      console.log(`${where}:${line || 1}: ${message}`);
      const lacksName = /has no exported member|does not exist on type|Cannot find module/.test(message);
      return events.describe({ message, stack: `    at ${where}:${line || 1}:1` }, lacksName ? 'load' : 'assertion');
    });
    events.finished({ key: file, file, names: ['(types)'] }, errors.length ? 'failed' : 'passed', events.combine(described));
  }
  events.done();
});
