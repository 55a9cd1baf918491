// Every reporter uses this to read the request and to write the file of events that events.py reads.
// Writes are synchronous, so what has finished survives a crash or a busy loop.
'use strict';
const { openSync, writeSync } = require('fs');
const { join } = require('path');
const { inspect } = require('util');

// These are bound now, because tests replace globals.
const { stringify } = JSON;
const { pid } = process;
// Where each file has a process, several may write at once. This tells their events apart.
const source = process.env.AUTOFIX_TEST_FILE;
const LIMIT = 20000;
const MOST_FURTHER = 1000;

const request = require('./request.json');
const eventsPath = join(__dirname, 'events.jsonl');
const descriptor = openSync(eventsPath, 'a');

function emit(event, fields) {
  writeSync(descriptor, `${stringify({ event, pid, source, ...fields })}\n`);
}

function clip(text) {
  return text.length > 2 * LIMIT ? `${text.slice(0, LIMIT)}\n[cut]\n${text.slice(-LIMIT)}` : text;
}

// `hint` is what the runner itself knows: assertion, fixture, timeout or load.
function describe(error, hint) {
  const thrown = error && typeof error.message === 'string' ? error : { message: inspect(error) };
  return {
    name: String(thrown.name || ''),
    message: clip(thrown.message),
    stack: clip(String(thrown.stack || '')),
    hint: hint || (/Assertion/.test(thrown.name) || thrown.code === 'ERR_ASSERTION' ? 'assertion' : undefined),
  };
}

// Combines a test's errors into one: the first in full, and the messages of the rest.
function combine([first, ...rest]) {
  return first && { ...first, further: rest.slice(0, MOST_FURTHER).map(({ message }) => message.slice(0, 1000)) };
}

function isSkipped(file, names) {
  return request.skip.some(([path, name]) => path === file && (name === null || name === names.join(' > ')));
}

function isSelected(file, names) {
  if (isSkipped(file, names)) return false;
  if (!request.only) return true;
  const functions = request.only[file];
  return functions === null || (functions !== undefined && functions.includes(names.join(' > ')));
}

// A test is {key, file, names}. With `depth`, only that many names are its function: the rest are subtests.
module.exports = {
  request,
  eventsPath,
  emit,
  describe,
  combine,
  isSelected,
  isSkipped,
  started: (test) => emit('started', test),
  finished: (test, outcome, error) => emit('finished', { ...test, outcome, error }),
  fileFailed: (file, error) => emit('finished', { key: file, file, names: [], outcome: 'failed', error }),
  done: () => emit('done'),
};
