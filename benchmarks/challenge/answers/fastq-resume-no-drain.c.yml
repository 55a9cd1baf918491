edits:
- file: test/promise.js
  first: 249
  last: 248
  text: |2

    test('resume on an empty queue calls drain once per pause', async function (t) {
      const queue = buildQueue(async function () {}, 3)
      let drains = 0
      queue.drain = function () { drains++ }

      queue.resume()
      t.equal(drains, 0, 'no drain if the queue was not paused')

      queue.pause()
      queue.resume()
      queue.resume()
      await queue.drained()
      t.equal(drains, 1, 'drain is called once')
    })

    test('resume does not call drain while a task is in flight', async function (t) {
      const queue = buildQueue(async function () {}, 2)
      let drains = 0
      queue.drain = function () { drains++ }

      queue.push(1)
      queue.pause()
      queue.resume()
      t.equal(drains, 0, 'no drain before the task completes')

      await queue.drained()
      t.equal(drains, 1, 'drain is called once')
    })

    test('resume with queued asynchronous tasks calls drain once', async function (t) {
      const processed = []
      const queue = buildQueue(async function (arg) { processed.push(arg) }, 2)
      let drains = 0
      queue.drain = function () { drains++ }

      queue.pause()
      queue.push(2)
      queue.push(3)
      queue.unshift(1)
      queue.resume()
      t.equal(drains, 0, 'no drain before the tasks complete')

      await queue.drained()
      t.deepEqual(processed, [1, 2, 3], 'all tasks were processed')
      t.equal(drains, 1, 'drain is called once')
    })

    test('resume after kill does not call the previous drain', async function (t) {
      const queue = buildQueue(async function () {}, 1)
      let drains = 0
      queue.drain = function () { drains++ }

      queue.pause()
      queue.push(1)
      queue.kill()
      queue.resume()

      t.ok(queue.idle(), 'queue is idle')
      t.equal(drains, 0, 'drain is not called')
    })
- file: test/test.js
  first: 629
  last: 628
  text: |2

    test('drain is called once when resume runs queued tasks synchronously', function (t) {
      t.plan(2)

      var queue = buildQueue(worker, 1)
      var processed = []
      var drains = 0

      queue.drain = function () {
        drains++
      }

      queue.pause()
      queue.push(1)
      queue.push(2)
      queue.resume()

      setImmediate(function () {
        t.deepEqual(processed, [1, 2], 'all tasks were processed')
        t.equal(drains, 1, 'drain is called exactly once')
      })

      function worker (arg, cb) {
        processed.push(arg)
        cb()
      }
    })
tests: {}
