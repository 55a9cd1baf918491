// Stands in for uvu's command, which has no reporters. uvu itself still finds the files and runs the suites.
'use strict';
const { createRequire } = require('module');
const { join } = require('path');
const { pathToFileURL } = require('url');
const { parseArgs } = require('util');
const events = require('./events.cjs');

const load = createRequire(join(process.cwd(), 'package.json'));
const list = (short) => ({ type: 'string', short, multiple: true, default: [] });
const options = { require: list('r'), ignore: list('i'), cwd: { type: 'string', short: 'C' } };
const { values, positionals } = parseArgs({ options, strict: false });
let count = 0;

// Moves the hooks for each test into the test, so that one place sees how it ends.
function watch(file, suite, suiteName) {
  const { before, after, bEach, aEach } = suite;
  const identify = ({ name }) => ({ key: String(++count), file, names: suiteName ? [suiteName, name] : [name] });
  const isWanted = (test) => events.isSelected(file, identify(test).names);
  const failureOf = async (functions, state, hint) => {
    try {
      for (const run of functions) await run(state);
    } catch (error) {
      return events.describe(error, hint);
    }
  };
  let broken;
  if (suite.only.length) for (const test of suite.tests) events.finished(identify(test), 'skipped');
  suite.tests = (suite.only.length ? suite.only : suite.tests).filter(isWanted).map((test) => ({
    name: test.name,
    async handler(state) {
      const identity = identify(test);
      events.started(identity);
      const own = broken || (await failureOf(bEach, state, 'fixture')) || (await failureOf([test.handler], state));
      const error = [own, await failureOf(aEach, state, 'fixture')].find(Boolean);
      events.finished(identity, error ? 'failed' : 'passed', error);
      if (error) throw Object.assign(new Error(error.message), { stack: error.stack });
    },
  }));
  Object.assign(suite, { only: [], bEach: [], aEach: [] });
  suite.before = [async (state) => (broken = await failureOf(before, state, 'fixture'))];
  suite.after = [(state) => failureOf(after, state, 'fixture').then((error) => error && events.fileFailed(file, error))];
}

async function main() {
  values.require.forEach((name) => load(name));
  const { suites } = await load('uvu/parse').parse(positionals[0], positionals[1], { ...values, require: [] });
  globalThis.UVU_DEFER = 1;
  const uvu = load('uvu');
  const { bind } = Function.prototype;
  const { only } = events.request;
  for (const { name, file } of suites.filter((suite) => !only || suite.file in only)) {
    globalThis.UVU_INDEX = globalThis.UVU_QUEUE.push([name]) - 1;
    // A suite's tests are private to uvu, and show only as it binds them to its runner.
    Function.prototype.bind = function (...args) {
      if (args[1] && Array.isArray(args[1].bEach) && Array.isArray(args[1].tests)) watch(file, args[1], args[2]);
      return Reflect.apply(bind, this, args);
    };
    try {
      await (values.require.length ? load(file) : import(pathToFileURL(file)));
    } catch (error) {
      events.fileFailed(file, events.describe(error, 'load'));
    }
    Function.prototype.bind = bind;
  }
  await uvu.exec();
  events.done();
  process.exit();
}

main();
