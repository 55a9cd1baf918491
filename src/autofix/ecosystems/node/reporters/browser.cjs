// Makes Vitest's browser projects use the Chromium that is installed, since set-up downloads no browser.
'use strict';
const { createRequire } = require('module');
const { join } = require('path');

const executablePath = process.env.AUTOFIX_CHROMIUM;

// Returns the copy of Playwright that the project's provider loads.
function playwrightOf(root) {
  const load = createRequire(join(root, 'package.json'));
  for (const name of ['@vitest/browser-playwright', '@vitest/browser']) {
    try {
      return createRequire(load.resolve(`${name}/package.json`))('playwright');
    } catch {
      // Another version of Vitest has the provider in the other package.
    }
  }
  return undefined;
}

// Returns what the project lacks to run, or nothing once its browser is ready to start.
function provideBrowser({ root, browser: { name, provider } }) {
  const driver = (provider && provider.name) || provider || 'preview';
  if (driver !== 'playwright' || name !== 'chromium') return `it needs ${name} through ${driver}, and autofix can start only chromium through playwright`;
  if (!executablePath) return 'it needs a browser: install Chromium or Google Chrome, and put it on your PATH';
  const playwright = playwrightOf(root);
  if (!playwright) return 'it needs the package playwright, which the project does not install';
  const { chromium } = playwright;
  const { launch, launchPersistentContext } = Object.getPrototypeOf(chromium);
  const ours = { executablePath, channel: undefined, headless: true };
  chromium.launch = (options) => launch.call(chromium, { ...options, ...ours });
  chromium.launchPersistentContext = (folder, options) => launchPersistentContext.call(chromium, folder, { ...options, ...ours });
  return undefined;
}

module.exports = { provideBrowser };
