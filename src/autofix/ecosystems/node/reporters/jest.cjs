// This Jest reporter writes each result at once, in case of a crash. A file's final results then replace them.
'use strict';
const events = require('./events.cjs');

const files = new Map();

// Several of Jest's projects may run the same file.
function identity({ path, context: { config } }) {
  return JSON.stringify([config.id || config.name, config.displayName, path]);
}

// With several projects, Jest gives the events of single tests the context of any one of them.
function running(run) {
  const known = files.get(identity(run)) || [...files.values()].find((each) => each.run.path === run.path);
  return known || { run, number: numbering(), open: [] };
}

function identify(run, { ancestorTitles, title }) {
  const names = [...ancestorTitles, title];
  const { displayName } = run.context.config;
  const variant = displayName && (displayName.name || displayName);
  return { key: identity(run) + JSON.stringify(names), file: run.path, names, variant };
}

function errorOf(result) {
  const [text] = result.failureMessages.length ? result.failureMessages : result.retryReasons || [];
  const stack = String(text || 'The test passed only when it was retried.');
  const [details] = result.failureDetails || [];
  const isMatcher = (details && details.matcherResult) || /^(\S*Error: \S*expect[.(]|.*Assertion|.*\bassert[.(])/.test(stack);
  const hint = /\b_callCircusHook\b/.test(stack) ? 'fixture' : isMatcher ? 'assertion' : undefined;
  return events.describe({ message: stack.split(/\n[ \t]+at /)[0], stack }, hint);
}

function report(test, result) {
  if (result.status === 'failed' || result.invocations > 1) events.finished(test, 'failed', errorOf(result));
  else events.finished(test, result.status === 'passed' && !result.failing ? 'passed' : 'skipped');
}

// Tests may share a name, so each gets a number among those of the same name.
function numbering() {
  const counts = new Map();
  return (test) => {
    counts.set(test.key, (counts.get(test.key) || 0) + 1);
    return { ...test, key: `${test.key}${counts.get(test.key)}` };
  };
}

module.exports = class Reporter {
  // Every version knows these two names for the start and the end of a file.
  onTestStart(run) {
    files.set(identity(run), { run, number: numbering(), open: [] });
  }

  onTestCaseStart(given, info) {
    if (info.mode === 'skip' || info.mode === 'todo') return;
    const { run, number, open } = running(given);
    if (!files.has(identity(run))) return;
    const test = identify(run, info);
    open.push({ name: test.key, test: number(test) });
    events.started(open[open.length - 1].test);
  }

  onTestCaseResult(given, result) {
    const { run, number, open } = running(given);
    if (!files.has(identity(run))) return; // the file has its final results
    const test = identify(run, result);
    const index = open.findIndex(({ name }) => name === test.key);
    report(index < 0 ? number(test) : open.splice(index, 1)[0].test, result);
  }

  onTestResult(run, { testResults, testExecError, failureMessage }) {
    const { open } = running(run);
    files.delete(identity(run));
    if (testExecError && !testResults.length && open.length) {
      // The worker died in these tests.
      for (const { test } of open) events.finished(test, 'failed', events.describe(testExecError, 'crash'));
      return events.emit('incomplete', { file: run.path });
    }
    events.emit('forget', { key: identity(run) });
    const number = numbering();
    for (const result of testResults) report(number(identify(run, result)), result);
    if (testExecError && !/must contain at least one test/.test(testExecError.message)) {
      const message = testExecError.message || failureMessage;
      const stack = `${failureMessage}\n${testExecError.stack || ''}`;
      events.fileFailed(run.path, events.describe({ message, stack }, testResults.length ? 'fixture' : 'load'));
    }
  }

  onRunComplete() {
    events.done();
  }
};
