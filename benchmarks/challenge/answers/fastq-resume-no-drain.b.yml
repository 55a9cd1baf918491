edits:
- file: test/promise.js
  first: 249
  last: 248
  text: |2

    test('resume drains an empty queue once per pause, in both APIs', function (t) {
      const callbackQueue = require('../')((task, done) => done(), 1)

      for (const queue of [callbackQueue, buildQueue(async () => {}, 4)]) {
        let calls = 0
        queue.drain = function () {
          calls++
          t.equal(this, queue, 'drain is called on the queue')
          t.notOk(queue.paused, 'no longer paused')
          t.ok(queue.idle(), 'idle')
        }

        queue.resume()
        t.equal(calls, 0, 'resume without pause is a no-op')
        queue.pause()
        queue.resume()
        queue.resume()
        t.equal(calls, 1)
        queue.pause()
        queue.concurrency = 2
        t.equal(calls, 1)
        queue.resume()
        t.equal(calls, 2)
      }
      t.end()
    })

    test('resume does not drain before running and waiting tasks finish', async function (t) {
      for (const waiting of [[], [2, 3, 4]]) {
        const events = []
        const queue = buildQueue(async function (task) {
          await immediate()
          events.push(task)
        }, 2)
        queue.drain = () => events.push('drain')

        queue.push(1)
        queue.pause()
        waiting.forEach(task => queue.push(task))
        queue.resume()
        t.deepEqual(events, [])

        await queue.drained()
        t.deepEqual(events, [1, ...waiting, 'drain'])
      }
    })

    test('drain called by resume can add tasks', async function (t) {
      const events = []
      const pending = [1, 2]
      const queue = buildQueue(async function (task) { events.push(task) }, 1)
      queue.drain = function () {
        events.push('drain')
        pending.splice(0).forEach(task => queue.push(task))
      }

      queue.pause()
      queue.resume()
      t.equal(queue.running(), 1)
      t.equal(queue.length(), 1)

      await queue.drained()
      t.deepEqual(events, ['drain', 1, 2, 'drain'])
    })

    test('resume does not call the drain of a killed queue', function (t) {
      for (const [method, expected] of [['kill', 0], ['killAndDrain', 1]]) {
        let calls = 0
        const queue = buildQueue(async () => t.fail('no task should run'), 1)
        queue.drain = () => calls++

        queue.pause()
        queue.push(1)
        queue[method]()
        queue.resume()

        t.equal(calls, expected)
        t.ok(queue.idle())
      }
      t.end()
    })
tests: {}
