// This is the reporter for Vitest. Its results are final, and replace what the workers wrote as they went.
import { fileURLToPath } from 'node:url';
import events from './events.cjs';
import tasks from './vitest-tasks.cjs';

function reportAll(suite, inherited) {
  const error = inherited || tasks.errorOf(suite, 'fixture');
  for (const task of suite.tasks) {
    if (task.type === 'suite') reportAll(task, error);
    else tasks.report(task, error);
  }
}

function reportFile(file) {
  const error = tasks.errorOf(file, 'load');
  if (file.tasks.length) reportAll(file);
  else if (error && !/^No test suite found/.test(error.message)) events.fileFailed(file.filepath, error);
}

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    process.env.AUTOFIX_REPORTER = fileURLToPath(import.meta.url);
  }

  // Projects are resolved by now in every version; `onPathsCollected` is the name before version 3.
  onTestRunStart() {
    const setup = fileURLToPath(new URL('vitest-setup.mjs', import.meta.url));
    for (const { config } of this.vitest.projects) {
      const inBrowser = config.browser && config.browser.enabled;
      if (!inBrowser && !config.setupFiles.includes(setup)) config.setupFiles.push(setup);
    }
  }

  onPathsCollected() {
    this.onTestRunStart();
  }

  onTaskUpdate(updates) {
    for (const [id, result] of updates) {
      const task = this.vitest.state.idMap.get(id);
      if (task && task.filepath && result && ['pass', 'fail', 'skip'].includes(result.state)) reportFile(task);
    }
  }

  onTestRunEnd() {
    const { state } = this.vitest;
    state.getFiles().forEach(reportFile);
    for (const error of state.getUnhandledErrors()) {
      if (error.VITEST_TEST_PATH) events.fileFailed(error.VITEST_TEST_PATH, events.describe(error));
      else events.emit('incomplete', { error: events.describe(error) });
    }
    events.done();
  }

  onFinished() {
    this.onTestRunEnd();
  }
}
