check: |
  const assert = require('assert');
  const fastq = require('./');

  function drainsOnResume(worker, before, whilePaused) {
    const queue = fastq(worker, 1);
    let drains = 0;
    before.forEach((task) => queue.push(task));
    queue.pause();
    whilePaused.forEach((task) => queue.push(task));
    queue.drain = () => drains++;
    queue.resume();
    return drains;
  }

  assert.strictEqual(drainsOnResume((task, done) => done(), [], []), 1);
  assert.strictEqual(drainsOnResume(() => {}, ['still running'], []), 0);
  assert.strictEqual(drainsOnResume((task, done) => done(), [], ['waiting']), 1);
fixes:
  a:
    label: breaks
    why: Drain is called on resume while a task is still running.
    edits:
      - file: queue.js
        first: 96
        last: 95
        text: |2
              if (self.length() === 0) {
                self.drain()
                return
              }
      - {file: test/test.js, first: 627, last: 626, text: "\nrequire('./resume')\n"}
    tests:
      test/resume.js: |
        'use strict'

        var test = require('tape')
        var buildQueue = require('../')

        function worker (task, done) {
          done()
        }

        test('resuming an empty queue calls drain once', function (t) {
          var queue = buildQueue(worker, 1)
          var calls = 0

          queue.pause()
          queue.drain = function () { calls++ }
          queue.resume()
          queue.resume()

          t.equal(calls, 1)
          t.end()
        })
  b:
    label: right
    why: Resume calls drain only when nothing waits and nothing runs.
    edits:
      - file: queue.js
        first: 96
        last: 95
        text: |2
              if (idle()) {
                self.drain()
                return
              }
      - {file: test/test.js, first: 627, last: 626, text: "\nrequire('./resume')\n"}
    tests:
      test/resume.js: |
        'use strict'

        var test = require('tape')
        var buildQueue = require('../')

        function worker (task, done) {
          done()
        }

        test('resume drains an idle queue', function (t) {
          var queue = buildQueue(worker, 1)
          var calls = 0

          queue.pause()
          queue.drain = function () { calls++ }
          queue.resume()

          t.equal(calls, 1)
          t.equal(queue.running(), 0)
          t.end()
        })
  c:
    label: breaks
    why: Drain is called twice when the waiting tasks finish synchronously on resume.
    edits:
      - file: queue.js
        first: 100
        last: 99
        text: |2
              if (idle()) {
                self.drain()
              }
      - {file: test/test.js, first: 627, last: 626, text: "\nrequire('./resume')\n"}
    tests:
      test/resume.js: |
        'use strict'

        var test = require('tape')
        var buildQueue = require('../')

        function worker (task, done) {
          done()
        }

        test('drain fires on resume when nothing is queued', function (t) {
          var queue = buildQueue(worker, 1)
          var drained = false

          queue.pause()
          queue.drain = function () { drained = true }
          t.notOk(drained)
          queue.resume()

          t.ok(drained)
          t.ok(queue.idle())
          t.end()
        })
