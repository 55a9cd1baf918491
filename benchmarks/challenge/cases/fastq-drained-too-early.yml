check: |
  const assert = require('assert');
  const fastq = require('./');

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  process.exitCode = 1; // A promise that never settles must not count as a pass.
  (async () => {
    const events = [];
    const queue = fastq.promise(async () => {
      await sleep(200);
      events.push('task');
    }, 1);
    const drained = queue.drained().then(() => events.push('drained'));
    queue.push();
    await drained;
    assert.deepStrictEqual(events, ['task', 'drained']);

    let drains = 0;
    const other = fastq.promise(() => sleep(5), 1);
    other.drain = () => drains++;
    other.push();
    await other.drained();
    await other.push();
    await sleep(5);
    assert.strictEqual(drains, 2);
    process.exitCode = 0;
  })();
fixes:
  a:
    label: breaks
    why: The user's own drain handler is thrown away once drained() has resolved.
    edits:
      - file: queue.js
        first: 291
        last: 306
        text: |2
              return Promise.resolve().then(function () {
                if (queue.idle()) return

                return new Promise(function (resolve) {
                  var onDrain = queue.drain
                  queue.drain = function () {
                    queue.drain = noop
                    onDrain()
                    resolve()
                  }
                })
              })
      - {file: test/test.js, first: 643, last: 642, text: "\nrequire('./drained')\n"}
    tests:
      test/drained.js: |
        'use strict'

        const test = require('tape')
        const buildQueue = require('../').promise

        const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

        test('drained waits for tasks pushed in the same tick', async function (t) {
          let finished = 0
          const queue = buildQueue(async function () {
            await sleep(5)
            finished++
          }, 1)

          const drained = queue.drained()
          queue.push()
          queue.push()
          await drained

          t.equal(finished, 2)
        })
  b:
    label: hides
    why: An idle queue just resolves after a fixed delay, so drained() is still early for a slower task.
    edits:
      - file: queue.js
        first: 293
        last: 293
        text: |2
                  // Leave room for tasks that are pushed right after this call
                  setTimeout(resolve, 50)
      - {file: test/test.js, first: 643, last: 642, text: "\nrequire('./drained')\n"}
    tests:
      test/drained.js: |
        'use strict'

        const test = require('tape')
        const buildQueue = require('../').promise

        const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

        test('drained resolves after a task pushed in the same tick', async function (t) {
          const events = []
          const queue = buildQueue(async function () {
            await sleep(5)
            events.push('task')
          }, 1)

          const drained = queue.drained().then(() => events.push('drained'))
          queue.push()
          await drained

          t.deepEqual(events, ['task', 'drained'])
        })
  c:
    label: right
    why: An idle queue is looked at again after the current tick, and a busy one is awaited as before.
    edits:
      - file: queue.js
        first: 291
        last: 296
        text: |2
              if (!queue.idle()) return nextDrain()

              // Tasks may still be pushed in this tick
              return new Promise(function (resolve) {
                process.nextTick(function () {
                  resolve(queue.idle() ? undefined : nextDrain())
                })
              })
            }

            function nextDrain () {
      - {file: test/test.js, first: 643, last: 642, text: "\nrequire('./drained')\n"}
    tests:
      test/drained.js: |
        'use strict'

        const test = require('tape')
        const buildQueue = require('../').promise

        const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

        test('drained called just before push', async function (t) {
          let done = false
          const queue = buildQueue(async function () {
            await sleep(20)
            done = true
          }, 1)

          const drained = queue.drained()
          queue.push()
          await drained

          t.ok(done)
          t.ok(queue.idle())
        })
