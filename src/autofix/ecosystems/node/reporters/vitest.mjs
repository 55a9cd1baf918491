// This is the reporter for Vitest. Its results are final, and replace what the workers wrote as they went.
import { createRequire } from 'node:module';

const load = createRequire(process.env.AUTOFIX_REPORTER);
const events = load('./events.cjs');
const { provideBrowser } = load('./browser.cjs');
const tasks = load('./vitest-tasks.cjs');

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

const needsBrowser = ({ config }) => Boolean(config.browser && config.browser.enabled);

// A browser that cannot start would end the other projects' tests too.
async function prepareBrowserProjects(vitest) {
  const lacks = new Map(vitest.projects.filter(needsBrowser).map((project) => [project, provideBrowser(project.config)]));
  const runnable = vitest.projects.filter((project) => !lacks.get(project));
  for (const [project, reason] of lacks) {
    if (!reason) continue;
    if (!runnable.length) {
      events.emit('incomplete', { error: { message: `Vitest's browser project cannot run, because ${reason}.` } });
      process.exit(1);
    }
    const found = await project.globTestFiles();
    for (const file of found.testFiles || found) {
      events.finished({ key: `browser ${file}`, file, names: ['(needs a browser)'], reason }, 'skipped');
    }
  }
  if (runnable.length < vitest.projects.length) vitest.projects = runnable;
}

export default class Reporter {
  async onInit(vitest) {
    this.vitest = vitest;
    await prepareBrowserProjects(vitest);
  }

  // Projects are resolved by now in every version; `onPathsCollected` is the name before version 3.
  onTestRunStart() {
    const setup = process.env.AUTOFIX_VITEST_SETUP;
    for (const { config } of this.vitest.projects) {
      if (!needsBrowser({ config }) && !config.setupFiles.includes(setup)) config.setupFiles.push(setup);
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
      const [place] = (error.name === 'TypeCheckError' && error.stacks) || [];
      const file = place ? place.file : error.VITEST_TEST_PATH;
      if (file) events.fileFailed(file, events.describe(error));
      else events.emit('incomplete', { error: events.describe(error) });
    }
    events.done();
  }

  onFinished() {
    this.onTestRunEnd();
  }
}
