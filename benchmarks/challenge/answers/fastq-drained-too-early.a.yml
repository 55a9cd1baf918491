edits:
- file: test/drained.js
  first: 22
  last: 21
  text: |2

    for (const method of ['push', 'unshift']) {
      test(`drained resolves after a task added by ${method} in the same tick`, async function (t) {
        const events = []
        const queue = buildQueue(async function () {
          await sleep(5)
          events.push('task')
        }, 1)

        await Promise.all([
          queue.drained().then(() => events.push('drained')),
          queue[method]()
        ])

        t.deepEqual(events, ['task', 'drained'])
      })
    }

    test('every pending drained call waits for the tasks', async function (t) {
      let finished = 0
      const queue = buildQueue(async function () {
        await sleep(5)
        finished++
      }, 2)

      const before = queue.drained().then(() => finished)
      queue.push()
      queue.push()
      queue.push()
      const after = queue.drained().then(() => finished)

      t.deepEqual(await Promise.all([before, after]), [3, 3])
    })

    test('drained waits for a failing task pushed in the same tick', async function (t) {
      let finished = 0
      const queue = buildQueue(async function () {
        await sleep(5)
        finished++
        throw new Error('test error')
      }, 1)

      const drained = queue.drained()
      queue.push()
      await drained

      t.equal(finished, 1)
    })

    test('drained waits for a paused queue to be resumed', async function (t) {
      let finished = 0
      const queue = buildQueue(async function () {
        finished++
      }, 1)

      queue.pause()
      const drained = queue.drained().then(() => finished)
      queue.push()
      await sleep(5)
      queue.resume()

      t.equal(await drained, 1)
    })

    test('drained resolves when killAndDrain is called in the same tick', async function (t) {
      const started = []
      const queue = buildQueue(async function (arg) {
        started.push(arg)
        await sleep(5)
      }, 1)

      queue.push(1)
      queue.push(2)
      const drained = queue.drained()
      queue.killAndDrain()
      await drained

      t.deepEqual(started, [1])
    })
- file: test/promise.js
  first: 249
  last: 248
  text: |2

    test('drain function is still called on later drains after drained has resolved', async function (t) {
      let drainCalls = 0
      const queue = buildQueue(worker, 1)

      queue.drain = function () {
        drainCalls++
      }

      async function worker (arg) {
        await sleep(arg)
      }

      queue.push(1)
      await queue.drained()
      t.equal(drainCalls, 1, 'drain is called for the first batch')

      await queue.push(1)
      await immediate()
      t.equal(drainCalls, 2, 'drain is called for the second batch')
    })
tests: {}
