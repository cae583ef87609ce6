const { readFileSync } = require("node:fs");
const { ModernFakeTimers } = require("@jest/fake-timers");
const { TestEnvironment: Sandbox } = require("jest-environment-node");
const { ModuleMocker } = require("jest-mock");

/** Runs a test file among its worker's own globals, where `runtime.js` can keep modules from one file to the next. */
class WorkerEnvironment {
  global = globalThis;
  moduleMocker = new ModuleMocker(globalThis);
  #before = { console, exit: process.exit };

  constructor({ projectConfig }) {
    this.globals = projectConfig.globals;
    this.fakeTimersModern = new ModernFakeTimers({ config: projectConfig, global: globalThis });
    this.fakeTimers = { clearAllTimers() {} };
    Object.assign(globalThis, this.globals);
  }

  getVmContext() {
    return null;
  }

  async setup() {}

  async teardown() {
    this.fakeTimersModern.dispose();
    globalThis.console = this.#before.console;
    process.exit = this.#before.exit;
    for (const name of Object.keys(this.globals)) delete globalThis[name];
  }
}

/** A file that mocks a module needs modules of its own. */
module.exports = function environmentFor(config, context) {
  const mocks = /\bjest\.(mock|doMock)\(/.test(readFileSync(context.testPath, "utf8"));
  return new (mocks ? Sandbox : WorkerEnvironment)(config, context);
};
