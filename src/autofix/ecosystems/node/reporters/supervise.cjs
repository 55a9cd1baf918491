// Runs the requested processes one after another, and ends one whose test has run for too long.
// No runner can do that itself when the test never yields.
'use strict';
const { spawn } = require('child_process');
const { copyFileSync, openSync, readSync, rmSync } = require('fs');
const { request, eventsPath, emit } = require('./events.cjs');

const descriptor = openSync(eventsPath, 'r');
const chunk = Buffer.alloc(1 << 16);
let unread = '';

function* newEvents() {
  for (let size; (size = readSync(descriptor, chunk)); ) {
    const lines = (unread + chunk.toString('latin1', 0, size)).split('\n');
    unread = lines.pop();
    for (const line of lines) {
      try {
        yield JSON.parse(line);
      } catch {
        // A process was killed while it wrote.
      }
    }
  }
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

function run({ argv, env, file }) {
  emit('spawned', { file });
  const child = spawn(argv[0], argv.slice(1), { env: { ...process.env, ...env }, stdio: 'inherit' });
  const running = new Map();
  let lastProgress = Date.now();
  let isDone = false;
  let hasBegun = false;
  let stalled = false;
  const watch = setInterval(() => {
    for (const { event, key, pid } of newEvents()) {
      if (event === 'spawned') running.clear();
      if (event === 'started') running.set(key, pid);
      if (event === 'finished' || event === 'forget') running.delete(key);
      isDone = event === 'done' || (isDone && event !== 'spawned');
      hasBegun = event === 'started' || (hasBegun && event !== 'spawned');
      lastProgress = Date.now();
    }
    // A whole runner may be silent while it loads its next file. The process of one file has no such excuse.
    if ((running.size || isDone || (file && hasBegun)) && Date.now() - lastProgress > request.testSeconds * 1000) {
      stalled = true;
      [child.pid, ...running.values()].forEach(kill);
    }
  }, 100);
  return new Promise((resolve) => {
    const end = (status) => {
      clearInterval(watch);
      resolve({ status: String(status), stalled });
    };
    child.on('error', (error) => end(error.message));
    child.on('exit', (code, signal) => end(signal || code));
  });
}

// Of the runners that have a process for each file, only tape can leave out a single test.
function wouldHang({ file, env }) {
  if (request.only) return false; // the file is wanted for its other tests
  return request.skip.some(([path, name]) => path === file && (name === null || env.AUTOFIX_TEST_STYLE !== 'tape'));
}

(async () => {
  for (const job of request.processes.filter((each) => !wouldHang(each))) {
    for (const [target, source] of Object.entries(job.copies)) copyFileSync(source, target);
    emit('exited', await run(job));
    for (const target of Object.keys(job.copies)) rmSync(target, { force: true });
  }
})();
