// This reporter for node:test runs in the process of one test file.
'use strict';
const events = require('./events.cjs');

const file = process.env.AUTOFIX_TEST_FILE;
const HINTS = { hookFailed: 'fixture', testTimeoutFailure: 'timeout', cancelledByParent: 'timeout' };
const LEFT_OUT = /^(test name does not match pattern|'only' option not set)$/;

function errorOf({ details: { error } }) {
  return events.describe(error.cause && error.cause.stack ? error.cause : error, HINTS[error.failureType]);
}

// Results are written for each test as it ends, but only a parent's end tells whether it was a suite.
// So a subtest is written again, with its function, when its parent ends.
module.exports = async function* report(source) {
  const begun = [];
  const reporting = [];
  const open = [];
  let count = 0;
  let hasFailure = false;
  for await (const { type, data } of source) {
    if (type === 'test:dequeue') {
      begun.length = data.nesting;
      begun.push(data.name);
      open.push({ key: `${++count}.`, file, names: [...begun] });
      if (data.type !== 'suite') events.started(open[open.length - 1]);
    } else if (type === 'test:start') {
      reporting.length = data.nesting;
      reporting.push({ name: data.name, inner: [] });
    } else if (type === 'test:pass' || type === 'test:fail') {
      const names = [...reporting.slice(0, data.nesting).map(({ name }) => name), data.name];
      const index = open.findIndex((test) => test.names.join() === names.join());
      const test = index < 0 ? { key: `${++count}.`, file, names } : open.splice(index, 1)[0];
      const { inner } = reporting[data.nesting] || { inner: [] };
      const results = data.details.type === 'suite' ? endSuite(test, type, data, inner) : endTest(test, type, data, inner);
      if (data.nesting) reporting[data.nesting - 1].inner.push(...results);
      // A failed test often skips its clean-up. An open server then keeps the process, and this stream, from ending.
      hasFailure = hasFailure || type === 'test:fail';
      if (hasFailure && !data.nesting && !open.length) events.done();
    }
  }
  events.done();
};

function write(result) {
  events.finished(result.test, result.outcome, result.error);
  return result;
}

function endTest(test, type, data, subtests) {
  if (LEFT_OUT.test(data.skip)) return drop(test, []);
  const skipped = data.skip !== undefined || data.todo !== undefined;
  const outcome = skipped ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
  let error;
  if (outcome === 'failed') {
    const culprit = data.details.error.failureType === 'subtestsFailed' && subtests.find((result) => result.error);
    error = culprit ? culprit.error : errorOf(data);
  }
  const regrouped = subtests.map((result) => write({ ...result, test: { ...result.test, depth: test.names.length } }));
  const reason = [data.skip, data.todo].find((said) => typeof said === 'string');
  return [...regrouped, write({ test: { ...test, reason }, outcome, error })];
}

function endSuite(suite, type, data, results) {
  if (type === 'test:pass' || data.details.error.failureType === 'subtestsFailed') return drop(suite, results);
  // A hook, or the suite's own body, failed: its tests were cancelled for that reason.
  const error = { ...errorOf(data), hint: data.details.error.failureType === 'hookFailed' ? 'fixture' : 'load' };
  if (!results.length) return [write({ test: suite, outcome: 'failed', error })];
  const blamed = (result) => (result.outcome === 'skipped' ? result : write({ ...result, outcome: 'failed', error }));
  return drop(suite, results.map(blamed));
}

function drop({ key }, results) {
  events.emit('forget', { key });
  return results;
}
