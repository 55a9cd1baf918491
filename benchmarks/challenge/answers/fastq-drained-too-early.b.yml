edits:
- file: test/promise.js
  first: 249
  last: 248
  text: |2

    require('./drained-same-tick')
    require('./drained-waits-for-same-tick-tasks')
tests:
  test/drained-same-tick.js: |
    'use strict'

    const test = require('tape')
    const buildQueue = require('../').promise

    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

    for (const method of ['push', 'unshift']) {
      test(`drained waits for a short task added with ${method} in the same tick`, async function (t) {
        const events = []
        const queue = buildQueue(async function () {
          await sleep(5)
          events.push('task')
        }, 1)

        const drained = queue.drained().then(() => events.push('drained'))
        await Promise.all([drained, queue[method]()])

        t.deepEqual(events, ['task', 'drained'])
      })
    }

    test('drained calls made before a push all resolve and keep the drain function', async function (t) {
      const events = []
      const queue = buildQueue(async function () {
        await sleep(5)
        events.push('task')
      }, 1)
      queue.drain = () => events.push('drain')

      const first = queue.drained().then(() => events.push('drained'))
      const second = queue.drained().then(() => events.push('drained'))
      await Promise.all([first, second, queue.push()])

      t.deepEqual(events, ['task', 'drain', 'drained', 'drained'])
    })

    test('drained resolves after a task pushed in the same tick fails', async function (t) {
      const events = []
      const queue = buildQueue(async function () {
        await sleep(5)
        events.push('task')
        throw new Error('kaboom')
      }, 1)

      const drained = queue.drained().then(() => events.push('drained'))
      queue.push()
      await drained

      t.deepEqual(events, ['task', 'drained'])
    })
  test/drained-waits-for-same-tick-tasks.js: |
    'use strict'

    const test = require('tape')
    const buildQueue = require('../').promise

    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

    // Report: "drained() resolves before tasks pushed in the same tick have run"
    // "Expected `task`, then `drained`."
    test('drained waits for a slow task pushed in the same tick', async function (t) {
      const events = []
      const queue = buildQueue(async function () {
        await sleep(200)
        events.push('task')
      }, 1)

      const drained = queue.drained().then(() => events.push('drained'))
      await Promise.all([drained, queue.push()])

      t.deepEqual(events, ['task', 'drained'])
    })

    test('drained waits for every task of a batch pushed in the same tick', async function (t) {
      const total = 40
      let count = 0
      const queue = buildQueue(async function () {
        await sleep(5)
        count++
      }, 1)

      const drained = queue.drained().then(() => count)
      const tasks = Array.from({ length: total }, () => queue.push())
      await Promise.all(tasks)

      t.equal(await drained, total, 'all tasks ran before drained resolved')
    })
