edits:
- file: test/test.js
  first: 629
  last: 628
  text: |
    require('./resume-drain')
    require('./resume-waits-for-running')
tests:
  test/resume-drain.js: |
    'use strict'

    /* eslint-disable no-var */

    var test = require('tape')
    var buildQueue = require('../')

    function worker (task, done) {
      done()
    }

    test('resuming an empty promise queue calls drain', function (t) {
      var queue = buildQueue.promise(function () { return Promise.resolve() }, 4)
      var calls = 0

      queue.pause()
      queue.drain = function () { calls++ }
      queue.resume()

      t.equal(calls, 1)
      t.ok(queue.idle(), 'is idle')
      t.end()
    })

    test('resuming a queue that is not paused does not call drain', function (t) {
      var queue = buildQueue(worker, 1)
      var calls = 0

      queue.drain = function () { calls++ }
      queue.resume()

      t.equal(calls, 0)
      t.end()
    })

    test('resuming with waiting tasks drains once, after them', function (t) {
      var events = []
      var queue = buildQueue(worker, 2)

      queue.drain = function () { events.push('drain') }
      queue.pause()
      queue.push(1, function () { events.push(1) })
      queue.push(2, function () { events.push(2) })
      queue.resume()

      t.deepEqual(events, [1, 2, 'drain'])
      t.end()
    })

    test('a task pushed from drain on resume is processed', function (t) {
      var queue = buildQueue(worker, 1)
      var processed = false

      queue.pause()
      queue.drain = function () {
        queue.drain = function () {}
        queue.push(1, function () { processed = true })
      }
      queue.resume()

      t.ok(processed, 'the task was processed')
      t.ok(queue.idle(), 'is idle')
      t.end()
    })

    test('resume after killAndDrain does not call drain again', function (t) {
      var queue = buildQueue(worker, 1)
      var calls = 0

      queue.drain = function () { calls++ }
      queue.pause()
      queue.push(1)
      queue.killAndDrain()
      queue.resume()

      t.equal(calls, 1)
      t.end()
    })
  test/resume-waits-for-running.js: |
    'use strict'

    /* eslint-disable no-var */

    var test = require('tape')
    var buildQueue = require('../')

    // README, queue.drain: "called when the last item from the queue has been
    // processed by a worker".
    test('resume does not call drain while a task is still running', function (t) {
      var events = []
      var finish
      var queue = buildQueue(function (task, done) { finish = done }, 1)

      queue.drain = function () { events.push('drain') }
      queue.push(42, function () { events.push('task done') })
      queue.pause()
      queue.resume()
      finish()

      t.deepEqual(events, ['task done', 'drain'], 'drains once, after the task')
      t.end()
    })

    test('drained() waits for a running task across pause and resume', function (t) {
      t.plan(1)

      var finished = false
      var queue = buildQueue.promise(function () {
        return new Promise(function (resolve) {
          setImmediate(function () {
            finished = true
            resolve()
          })
        })
      }, 1)

      queue.push(42)
      queue.drained().then(function () {
        t.ok(finished, 'the task finished before drained() resolved')
      })
      queue.pause()
      queue.resume()
    })
