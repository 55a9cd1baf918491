// Listens to tape's tests, and turns whatever would end the process early into a failure of one test.
'use strict';
const { inspect } = require('util');
const events = require('./events.cjs');

const file = process.env.AUTOFIX_TEST_FILE;
const running = [];
const records = new WeakMap();
let count = 0;

// This must run while the assertion is still on the stack, since tape itself keeps only text about one frame.
function errorOf(result) {
  const values = 'expected' in result ? `: expected ${inspect(result.expected)}, got ${inspect(result.actual)}` : '';
  const stack = new Error().stack.replace(/^.*\n/, '');
  const hint = /timed out after|without ending/.test(result.name) ? 'timeout' : 'assertion';
  return events.describe({ message: result.name + values, stack }, hint);
}

function abort(test, error) {
  const record = records.get(test);
  record.fail(error);
  test._plan = undefined;
  test._progeny.length = 0;
  if (!test.calledEnd) test.end();
  if (running.includes(test)) test.emit('end');
}

function watch(test, names) {
  const identity = { key: String(++count), file, names, depth: 1 };
  const record = { names, errors: [] };
  const outcome = () => (record.errors.length ? 'failed' : test._skip || test._todo ? 'skipped' : 'passed');
  const write = () => events.finished(identity, outcome(), events.combine(record.errors));
  record.fail = (error) => {
    record.errors.push(error);
    if (!running.includes(test)) write();
  };
  test.on('result', (result) => {
    if (result.ok === false && !result.skip && !result.todo) record.fail(errorOf(result));
  });
  test.on('test', (subtest) => records.set(subtest, { names: [...names, subtest.name] }));
  test.on('end', () => {
    if (running.includes(test)) running.splice(running.indexOf(test), 1);
    write();
  });
  records.set(test, record);
  running.push(test);
  events.started(identity);
}

module.exports = function patch({ prototype }) {
  const { run } = prototype;
  prototype.run = function () {
    const { names } = records.get(this) || { names: [this.name] };
    if (!events.isSelected(file, names.slice(0, 1))) {
      this._skip = true;
      return run.call(this);
    }
    watch(this, names);
    const body = this._cb;
    if (body) {
      this._cb = (...args) => {
        const fail = (error) => abort(this, events.describe(error));
        try {
          const returned = body.apply(this, args);
          return returned instanceof Promise ? returned.catch(fail) : returned;
        } catch (error) {
          return fail(error);
        }
      };
    }
    return run.call(this);
  };

  process.on('uncaughtException', (error) => {
    if (running.length) abort(running[running.length - 1], events.describe(error));
    else events.fileFailed(file, events.describe(error, count ? undefined : 'load'));
  });
  process.on('beforeExit', () => {
    if (!running.length) return events.done();
    const test = running[running.length - 1];
    const planned = test._plan === undefined ? undefined : `plan != count: expected ${test._plan}, got ${test.assertCount}`;
    abort(test, events.describe({ message: planned || 'The test never ended.' }, planned ? 'assertion' : 'timeout'));
    return setImmediate(() => {}); // another turn, for the tests after it
  });
};
