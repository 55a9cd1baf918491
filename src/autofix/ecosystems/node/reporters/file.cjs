// Node preloads this into the process of one test file, whether that uses node:test, tape, tap or plain assertions.
'use strict';
const { basename, dirname, join } = require('path');
const { isMainThread } = require('worker_threads');

const { AUTOFIX_TEST_FILE: file, AUTOFIX_TEST_STYLE: style } = process.env;

const STYLES = {
  'node:test'(events) {
    // Its reporters read a stream. This pause lets ours catch up before a test that may never return.
    const pause = setImmediate;
    require('node:test').beforeEach(() => new Promise((resolve) => pause(resolve)));
    let hasBegun = false;
    require('node:test').beforeEach(() => {
      hasBegun = true;
    });
    process.on('uncaughtExceptionMonitor', (error) => hasBegun || events.fileFailed(file, events.describe(error, 'load')));
  },

  tape() {
    const main = require.resolve('tape', { paths: [dirname(file)] });
    require('./tape.cjs')(require(join(dirname(main), 'lib/test.js')));
  },

  tap() {
    require('./tap.cjs');
  },

  // The file is one test, which passes if it runs to its end.
  script(events) {
    const test = { key: file, file, names: ['(file)'] };
    let error;
    events.started(test);
    process.on('uncaughtExceptionMonitor', (thrown) => {
      error = events.describe(thrown, isLoadError(thrown) ? 'load' : undefined);
    });
    const { exit } = process;
    process.exit = (...code) => {
      const { stack } = new Error();
      const caller = stack.split('\n')[2] || '';
      const isOwn = caller.includes(basename(file)) || /node_modules|node:/.test(caller);
      if (!isOwn) error = events.describe({ message: 'process.exit ended the script early.', stack }, 'crash');
      return exit.apply(process, code);
    };
    process.on('exit', (code) => {
      error = error || (code ? events.describe({ message: `The script exited ${code}.` }, 'assertion') : undefined);
      events.finished(test, error ? 'failed' : 'passed', error);
      events.done();
    });
  },
};

function isLoadError(error) {
  return error instanceof SyntaxError ? !/\bat JSON\./.test(error.stack) : /MODULE_NOT_FOUND/.test(error && error.code);
}

// A test's own workers and forks inherit this preload, and are not tests.
if (isMainThread && style) {
  delete process.env.AUTOFIX_TEST_STYLE;
  Error.stackTraceLimit = 100;
  STYLES[style](require('./events.cjs'));
}
