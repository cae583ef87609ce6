const { testEngines } = require("./test/support/engines.js");
const { findChromium } = require("./test/support/chromium.js");

const swc = {
  jsc: {
    target: "es2022",
    parser: { syntax: "typescript", decorators: true },
    transform: { legacyDecorator: true, useDefineForClassFields: false },
  },
};
const common = {
  transform: { "\\.ts$": ["@swc/jest", swc] },
  modulePathIgnorePatterns: ["<rootDir>/dist"],
  testEnvironment: "<rootDir>/test/support/jest/environment.js",
  runtime: "<rootDir>/test/support/jest/runtime.js",
};
const suffix = process.env.TICKGATE_TEST_SLOW ? "*.slow.test.ts" : "!(*.slow).test.ts";
const testsIn = (folder) => [`<rootDir>/test/${folder}/**/${suffix}`];
const chromium = findChromium();

module.exports = {
  testTimeout: 120_000,
  maxWorkers: "100%",
  // A worker is replaced before its heap fills.
  workerIdleMemoryLimit: "1GB",
  projects: [
    { ...common, displayName: "unit", testMatch: testsIn("unit") },
    ...testEngines().map((engine) => ({
      ...common,
      displayName: engine,
      globals: { TEST_ENGINE: engine },
      testMatch: testsIn(`{api,${engine}}`),
      ...(engine === "mysql" && {
        globalSetup: "<rootDir>/test/support/start-mysql.js",
        globalTeardown: "<rootDir>/test/support/stop-mysql.js",
      }),
    })),
    ...(chromium === null
      ? []
      : [
          {
            ...common,
            displayName: "browser",
            globals: { TEST_ENGINE: "sqlite", CHROMIUM: chromium },
            testMatch: testsIn("browser"),
          },
        ]),
  ],
};
