edits:
- file: test/promise.js
  first: 249
  last: 248
  text: |2

    function buildLoggingQueue (log, concurrency) {
      return buildQueue(async function (arg) {
        await sleep(5)
        log.push(arg)
        if (arg === 'bad') throw new Error('test error')
      }, concurrency)
    }

    for (const method of ['push', 'unshift']) {
      test(`drained waits for a same-tick ${method}`, async function (t) {
        const log = []
        const queue = buildLoggingQueue(log, 1)

        const drained = queue.drained().then(() => log.push('drained'))
        await Promise.all([drained, queue[method]('task')])

        t.deepEqual(log, ['task', 'drained'])
      })
    }

    test('drained waits for a same-tick push when called after an await', async function (t) {
      const log = []
      const queue = buildLoggingQueue(log, 1)
      await queue.push(1)

      const drained = queue.drained().then(() => log.push('drained'))
      await Promise.all([drained, queue.push(2)])

      t.deepEqual(log, [1, 2, 'drained'])
    })

    test('drained resolves when same-tick tasks finish at once', async function (t) {
      const log = []
      const queue = buildQueue(async (arg) => log.push(arg), 1)
      await immediate()

      const drained = queue.drained().then(() => log.push('drained'))
      await Promise.all([drained, queue.push(1), queue.push(2), queue.push(3)])

      t.deepEqual(log, [1, 2, 3, 'drained'])
    })

    test('every drained call waits for same-tick tasks and drain runs once', async function (t) {
      const log = []
      const queue = buildLoggingQueue(log, 2)

      const before = queue.drained().then(() => log.push('drained'))
      queue.drain = () => log.push('drain')
      const tasks = [1, 2, 3].map((i) => queue.push(i))
      const after = queue.drained().then(() => log.push('drained'))
      await Promise.all([before, after, ...tasks])

      t.deepEqual(log, [1, 2, 3, 'drain', 'drained', 'drained'])
    })

    test('drained waits for a same-tick task that fails', async function (t) {
      const log = []
      const queue = buildLoggingQueue(log, 1)

      const drained = queue.drained().then(() => log.push('drained'))
      await Promise.all([drained, queue.push('bad').catch(() => {})])

      t.deepEqual(log, ['bad', 'drained'])
    })

    test('drained waits for a same-tick task on a paused queue', async function (t) {
      const log = []
      const queue = buildLoggingQueue(log, 1)
      queue.pause()

      const drained = queue.drained().then(() => log.push('drained'))
      const task = queue.push('task')
      await immediate()
      queue.resume()
      await Promise.all([drained, task])

      t.deepEqual(log, ['task', 'drained'])
    })

    for (const method of ['kill', 'killAndDrain']) {
      test(`drained resolves after a same-tick push and ${method}`, async function (t) {
        const log = []
        const queue = buildLoggingQueue(log, 1)

        const drained = queue.drained().then(() => log.push('drained'))
        const running = queue.push(1)
        queue.push(2)
        queue[method]()
        await Promise.all([drained, running])

        t.deepEqual(log, [1, 'drained'])
      })
    }

    test('drained on a busy queue resolves on a same-tick killAndDrain', async function (t) {
      const log = []
      const queue = buildLoggingQueue(log, 1)

      const running = queue.push(1)
      queue.push(2)
      const drained = queue.drained().then(() => log.push('drained'))
      queue.killAndDrain()
      await Promise.all([drained, running])

      t.deepEqual(log, ['drained', 1])
    })

    test('drained while idle does not wait for a task of a later turn', async function (t) {
      const log = []
      const queue = buildLoggingQueue(log, 1)

      const drained = queue.drained().then(() => log.push('drained'))
      await immediate()
      await Promise.all([drained, queue.push('task')])

      t.deepEqual(log, ['drained', 'task'])
    })
tests: {}
