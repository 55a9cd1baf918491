// Mocha loads this through --require. It listens beside the project's own reporter.
'use strict';
const { resolve } = require('path');
const events = require('./events.cjs');

const { prototype } = require.cache[Object.keys(require.cache).find((path) => /mocha\/lib\/mocha\.c?js$/.test(path))].exports;
const { loadFiles, loadFilesAsync, run } = prototype;
const { only, testFiles } = events.request;
const keys = new Map();

function identify(test) {
  if (!keys.has(test)) keys.set(test, String(keys.size));
  const names = [];
  for (let level = test; level.parent; level = level.parent) if (level.title) names.unshift(level.title);
  return { key: keys.get(test), file: test.file, names };
}

// Files that are not tests may hold root hooks or set globals, so a selection still loads them.
function wanted(files) {
  return files.map((file) => resolve(file)).filter((file) => !only || file in only || !testFiles.includes(file));
}

// Files are loaded one at a time, so that a file that cannot load hides no other.
prototype.loadFiles = function (callback) {
  for (const file of wanted(this.files)) {
    try {
      loadFiles.call(Object.assign(this, { files: [file] }));
    } catch (error) {
      events.fileFailed(file, events.describe(error, 'load'));
    }
  }
  if (callback) callback();
};

if (loadFilesAsync) {
  prototype.loadFilesAsync = async function (...options) {
    const files = wanted(this.files);
    await loadFilesAsync.apply(Object.assign(this, { files: [] }), options);
    for (const file of files) {
      await loadFilesAsync
        .apply(Object.assign(this, { files: [file] }), options)
        .catch((error) => events.fileFailed(file, events.describe(error, 'load')));
    }
  };
}

// Turns off bail and retries. Tests could turn them on again at any time, so the properties are made read-only.
function prepare(suite) {
  const off = (target, name, value) => Object.defineProperty(target, name, { get: () => value, set() {} });
  off(suite, '_bail', false);
  suite.tests = suite.tests.filter((test) => events.isSelected(test.file, identify(test).names));
  for (const test of suite.tests) off(test, '_retries', 0);
  suite.suites.forEach(prepare);
}

function listen(runner) {
  const outcomes = new Map();
  const finish = (test, outcome, error) => {
    if (outcomes.get(test) === 'failed') return;
    outcomes.set(test, outcome);
    events.finished(identify(test), outcome, error);
  };
  runner.on('test', (test) => events.started(identify(test)));
  runner.on('pass', (test) => finish(test, 'passed'));
  runner.on('pending', (test) => finish(test, 'skipped'));
  runner.on('fail', (runnable, error) => {
    if (runnable.type === 'test') return finish(runnable, 'failed', events.describe(error));
    if (runnable.type !== 'hook') return events.emit('incomplete', { error: events.describe(error) });
    // After a failed hook, Mocha drops the rest of the suite without reporting it.
    const failure = events.describe(error, 'fixture');
    if (runnable.ctx.currentTest) finish(runnable.ctx.currentTest, 'failed', failure);
    runnable.parent.eachTest((test) => outcomes.has(test) || finish(test, test.isPending() ? 'skipped' : 'failed', failure));
  });
  runner.on('end', events.done);
}

prototype.run = function (...options) {
  // Before version 7, `run` itself loads the files.
  if (!loadFilesAsync) this.loadFiles();
  this.files = [];
  prepare(this.suite);
  const runner = run.apply(this, options);
  listen(runner);
  return runner;
};
