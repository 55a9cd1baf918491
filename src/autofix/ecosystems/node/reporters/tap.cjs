// Reads the TAP that node-tap prints, which has changed far less between its versions than its objects have.
// Each top-level test or assertion is one result.
'use strict';
const { createRequire } = require('module');
const events = require('./events.cjs');

const file = process.env.AUTOFIX_TEST_FILE;
const POINT = /^( *)(not )?ok \d+(?: - | )?((?:\\.|[^\\#])*?)(?:(?<! ) *# *(.*))?$/;
let count = 0;
let planned;
let current;
let isExiting = false;
// These hold the first failure inside the current test, and the one whose diagnostics are being read.
let failure;
let reading;

const runningKey = (name) => `running ${JSON.stringify(name)}`;

// A test's name is printed only once its body has returned, which is too late for one that never does.
function watchStarts() {
  const root = createRequire(file)('tap');
  if (root.on) root.on('subtestStart', ({ name }) => events.started({ key: runningKey(name), file, names: [name] }));
}

function begin(name) {
  failure = undefined;
  current = { key: String(++count), file, names: [name.replace(/\\([\\#])/g, '$1')] };
}

function errorOf({ name, lines, wasExiting, further }) {
  const text = lines.join('\n');
  const indent = /^ */.exec(text)[0];
  const field = (key) => (new RegExp(`^${indent}${key}:(.*(?:\\n${indent} .*)*)`, 'm').exec(text) || [])[1] || '';
  const frames = field('stack').match(/(?<![^\s(])[^\s(]+:\d+:\d+/g) || [];
  const place = /file(?:Name)?: (.+)/.exec(field('at'));
  const line = /line(?:Number)?: (\d+)/.exec(field('at'));
  if (!frames.length && place && line) frames.push(`${place[1]}:${line[1]}:1`);
  const type = field('type').trim();
  const wasThrown = Boolean(type || field('tapCaught')) && !/Assertion/.test(type);
  let hint = wasThrown ? undefined : 'assertion';
  if (/^(timeout!|test unfinished)/.test(name)) hint = wasExiting ? 'crash' : 'timeout';
  const message = name + field('diff').replace(/^ [|>].*|^ *(---|\+\+\+|@@) .*/gm, '');
  const error = events.describe({ name: type, message, stack: frames.map((frame) => `    at ${frame}`).join('\n') }, hint);
  return events.combine([error, ...further]);
}

function point([, indent, not, name, directive = '']) {
  if (!indent && !current && name.startsWith('child test left in queue')) {
    count++; // it never started, so it has no result, and the plan is not met
    return;
  }
  const isSkipped = /^(skip|todo)/i.test(directive);
  if (!indent && !current) begin(name);
  if (not && !isSkipped && !failure) {
    failure = reading = { name, lines: [], wasExiting: isExiting, test: indent ? undefined : current, further: [] };
  } else if (not && !isSkipped && indent) {
    failure.further.push({ message: name });
  }
  if (indent) return;
  if (not && !isSkipped) events.finished(current, 'failed', errorOf(failure));
  else events.finished({ ...current, reason: isSkipped ? directive : undefined }, isSkipped ? 'skipped' : 'passed');
  events.emit('forget', { key: runningKey(current.names[0]) });
  current = undefined;
}

function read(line) {
  if (reading && (reading.lines.length || /^ +---$/.test(line))) {
    if (line !== (reading.lines[0] || '').replace('---', '...')) return reading.lines.push(line);
    if (reading.test) events.finished(reading.test, 'failed', errorOf(reading));
  }
  reading = undefined;
  if (/^TAP version/.test(line)) watchStarts();
  const subtest = /^(?: {4})?# Subtest: (.*)/.exec(line);
  if (subtest && !current) begin(subtest[1]);
  else if (POINT.test(line)) point(POINT.exec(line));
  else if (/^1\.\.\d+/.test(line)) planned = Number(/\.\.(\d+)/.exec(line)[1]);
  if (planned === count && !current && !isExiting) events.done();
}

let unread = '';
const { write } = process.stdout;
process.stdout.write = function (chunk, ...rest) {
  const lines = (unread + chunk).split('\n');
  unread = lines.pop();
  lines.forEach(read);
  return write.call(this, chunk, ...rest);
};

// node-tap puts its own process.exit around this one, and reports before it passes the call on.
function watchExit(original) {
  return (...code) => {
    isExiting = true;
    return original.apply(process, code);
  };
}
let exit = watchExit(process.exit);
Object.defineProperty(process, 'exit', { configurable: true, get: () => exit, set: (next) => (exit = watchExit(next)) });

process.on('uncaughtExceptionMonitor', (error) => count || events.fileFailed(file, events.describe(error, 'load')));
