// Starts the project's AVA, and listens to the events that it gives to its own reporters.
'use strict';
const { dirname, join } = require('path');
const { pathToFileURL } = require('url');
const events = require('./events.cjs');

const folder = /^.*\/ava(?=\/)/.exec(dirname(require.resolve('ava', { paths: [process.cwd()] })) + '/')[0];
const load = (path) => import(pathToFileURL(join(folder, path)));
const declared = new Map();
const pending = new Map();
const filesWithResults = new Set();
let hasRun = false;

function errorOf(error = {}, hint) {
  const details = (error.formattedDetails || error.values || []).map(({ label, formatted }) => `${label}\n${formatted}`);
  const message = [error.message, error.formattedError, ...details].filter(Boolean).join('\n');
  const place = error.source ? `\n    at ${error.source.file}:${error.source.line}:1` : '';
  const wasThrown = /^(Error thrown|Rejected promise)/.test(message);
  return events.describe({ name: wasThrown ? '' : error.name, message, stack: (error.stack || '') + place }, hint);
}

function finish(test, outcome, error) {
  pending.delete(test.key);
  filesWithResults.add(test.file);
  events.finished(test, outcome, error);
}

// Fails the file's unfinished tests, or the file itself if it has none.
function abort(file, error) {
  const tests = [...pending.values()].filter((test) => test.file === file);
  if (!tests.length) events.fileFailed(file, { ...error, hint: filesWithResults.has(file) ? error.hint : 'load' });
  for (const test of tests) finish(test, 'failed', error);
}

const failedFiles = new Set();
function abortOnce(file, error) {
  if (!failedFiles.has(file)) abort(file, error);
  failedFiles.add(file);
}

function listen({ type, testFile: file, title, err, skip, todo, knownFailing }) {
  hasRun = true;
  const test = { key: JSON.stringify([file, title]), file, names: [title] };
  if (type === 'declared-test') {
    declared.set(test.key, test);
  } else if (type === 'selected-test') {
    declared.delete(test.key);
    if (skip || todo) return finish(test, 'skipped');
    pending.set(test.key, test);
    events.started(test);
  } else if (type === 'test-passed') {
    finish(test, knownFailing ? 'skipped' : 'passed');
  } else if (type === 'test-failed') {
    finish(test, 'failed', errorOf(err));
  } else if (type === 'hook-failed') {
    // AVA names the test in the title of a hook that runs for each.
    const own = [...pending.values()].find((it) => it.file === file && title.endsWith(` for ${it.names[0]}`));
    if (own) finish(own, 'failed', errorOf(err, 'fixture'));
    else abortOnce(file, errorOf(err, 'fixture'));
  } else if (type === 'timeout') {
    for (const it of pending.values()) finish(it, 'failed', errorOf({ message: 'The test ran out of time.' }, 'timeout'));
  } else if (type === 'uncaught-exception' || type === 'unhandled-rejection') {
    abortOnce(file, errorOf(err));
  } else if (type === 'process-exit' || type === 'worker-failed') {
    abortOnce(file, errorOf(err || { message: 'The process ended in this test.' }, 'crash'));
  } else if (type === 'internal-error') {
    events.emit('incomplete', { error: errorOf(err) });
  }
}

process.on('exit', () => {
  for (const test of declared.values()) if (!failedFiles.has(test.file)) events.finished(test, 'skipped');
  if (hasRun) events.done();
});

load('lib/run-status.js').then(({ default: { prototype } }) => {
  const { emitStateChange } = prototype;
  prototype.emitStateChange = function (event) {
    listen(event);
    return emitStateChange.call(this, event);
  };
  const { bin } = require(join(folder, 'package.json'));
  return load(bin.ava || bin);
});
