// Runs in Vitest's workers, whose own messages are batched and so are lost in a crash or a busy loop.
import { createRequire } from 'node:module';
import { beforeEach } from 'vitest';

const load = createRequire(process.env.AUTOFIX_REPORTER);
const events = load('./events.cjs');
const { identify, report } = load('./vitest-tasks.cjs');

beforeEach(({ task, onTestFinished, skip }) => {
  if (skip && events.request.skip.length && events.isSkipped(task.file.filepath, identify(task).names)) skip();
  if (!onTestFinished) return;
  events.started(identify(task));
  onTestFinished(() => {
    report(task);
  });
});
