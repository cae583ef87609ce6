// What `tsc` and `eslint .` check, in one process. Most of ESLint's time goes on the types that the compiler has found.
const path = require("node:path");
const { ESLint } = require("eslint");
const ts = require("typescript");

process.chdir(path.join(__dirname, ".."));

const host = { getCanonicalFileName: (name) => name, getCurrentDirectory: process.cwd, getNewLine: () => "\n" };

function report(diagnostics) {
  process.stdout.write(ts.formatDiagnostics(diagnostics, host));
  if (diagnostics.length > 0) process.exitCode = 1;
}

function checkedProgram(file) {
  const reader = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: (fault) => report([fault]) };
  const { fileNames, options, errors } = ts.getParsedCommandLineOfConfigFile(
    path.resolve(file),
    { noEmit: true },
    reader,
  );
  const program = ts.createProgram({ rootNames: fileNames, options, configFileParsingDiagnostics: errors });
  report(ts.getPreEmitDiagnostics(program));
  return program;
}

async function main() {
  const programs = ["tsconfig.json", "src/console/tsconfig.json"].map(checkedProgram);
  const files = ["src/**/*.{ts,tsx}", "ormconfig.ts"];
  const eslint = new ESLint({
    overrideConfig: { files, languageOptions: { parserOptions: { projectService: false, programs } } },
  });
  const results = await eslint.lintFiles(["."]);
  process.stdout.write(await (await eslint.loadFormatter()).format(results));
  if (results.some(({ errorCount }) => errorCount > 0)) process.exitCode = 1;
}

main();
