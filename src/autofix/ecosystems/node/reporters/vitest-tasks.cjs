// Turns Vitest's tasks into events, for both its reporter and its workers.
'use strict';
const events = require('./events.cjs');

function identify(task) {
  const names = [];
  for (let level = task; level && !level.filepath; level = level.suite) if (level.name) names.unshift(level.name);
  return { key: task.id, file: task.file.filepath, names, variant: task.file.projectName || undefined };
}

function errorOf(task, hint) {
  return events.combine(((task.result && task.result.errors) || []).map((error) => describe(error, hint)));
}

function describe(error, hint) {
  const isMatcher = 'expected' in error || /^(Snapshot|expect\(|promise (resolved|rejected))/.test(error.message);
  return events.describe({ ...error, name: error.name, message: error.message, stack: error.stack }, hint || (isMatcher && 'assertion'));
}

// `inherited` is the error of a hook that kept the test from running.
function report(task, inherited) {
  const { state, retryCount } = task.result || {};
  const test = identify(task);
  if (state === 'fail' || retryCount) events.finished(test, 'failed', errorOf(task) || inherited);
  else if (state === 'pass') events.finished(test, task.fails ? 'skipped' : 'passed');
  else if (inherited) events.finished(test, 'failed', inherited);
  else if (['skip', 'todo'].includes(state || task.mode)) events.finished(test, 'skipped');
}

module.exports = { identify, errorOf, report };
