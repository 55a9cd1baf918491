// Runs the requested processes, `atOnce` at a time, and ends one whose test has run for too long.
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

// What each running process has reported, by its test file.
const progress = new Map();

function readProgress() {
  for (const { event, key, pid, source } of newEvents()) {
    const known = progress.get(source || null);
    if (!known) continue;
    if (event === 'spawned') Object.assign(known, { running: new Map(), isDone: false, hasBegun: false });
    if (event === 'started') known.running.set(key, pid);
    if (event === 'finished' || event === 'forget') known.running.delete(key);
    known.isDone = known.isDone || event === 'done';
    known.hasBegun = known.hasBegun || event === 'started';
    known.at = Date.now();
  }
}

function run({ argv, env, file }) {
  const known = { running: new Map(), at: Date.now() };
  progress.set(file, known);
  emit('spawned', { file, source: file });
  const child = spawn(argv[0], argv.slice(1), { env: { ...process.env, ...env }, stdio: 'inherit' });
  let stalled = false;
  const watch = setInterval(() => {
    readProgress();
    // A whole runner may be silent while it loads its next file. The process of one file has no such excuse.
    const owesProgress = known.running.size || known.isDone || (file && known.hasBegun);
    if (owesProgress && Date.now() - known.at > request.testSeconds * 1000) {
      stalled = true;
      [child.pid, ...known.running.values()].forEach(kill);
    }
  }, 100);
  return new Promise((resolve) => {
    const end = (status) => {
      clearInterval(watch);
      resolve({ status: String(status), stalled, source: file });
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

const waiting = request.processes.filter((each) => !wouldHang(each));

async function work() {
  for (let job; (job = waiting.shift()); ) {
    for (const [target, source] of Object.entries(job.copies)) copyFileSync(source, target);
    emit('exited', await run(job));
    for (const target of Object.keys(job.copies)) rmSync(target, { force: true });
  }
}

for (let count = 0; count < request.atOnce; count++) work();
