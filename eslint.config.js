const js = require("@eslint/js");
const globals = require("globals");
const hooks = require("eslint-plugin-react-hooks");
const ts = require("typescript-eslint");

const SQL = String.raw`/\b(SELECT\b[^]*\bFROM|INSERT INTO|UPDATE\b[^]*\bSET|DELETE FROM|WHERE|ORDER BY)\b/`;
const message = "SQL belongs in database/queries, as a named operation.";

module.exports = ts.config(
  { ignores: ["dist", "coverage", "**/node_modules", "src/console/api/graphql-env.d.ts"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: ["error", "always", { null: "ignore" }] } },
  {
    files: ["src/**/*.{ts,tsx}", "ormconfig.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: __dirname } },
    // A subscription declares its arguments on a resolver that does not read them.
    rules: { "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }] },
  },
  {
    // The SDK's sql handler is left out: it deals with the user's own databases.
    files: ["src/{background,engine,entities,events,graphql,rules,server}/**/*.ts"],
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: `Literal[value=${SQL}], TemplateElement[value.raw=${SQL}]`, message },
        { selector: "MemberExpression[property.name='createQueryBuilder']", message },
      ],
      "no-restricted-imports": ["error", { name: "typeorm", importNames: ["Raw"], message }],
    },
  },
  {
    files: ["src/console/**/*.{ts,tsx}"],
    extends: [hooks.configs.flat.recommended],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: "Users' text stays text." },
      ],
    },
  },
  {
    files: ["test/**/*.ts", "examples/**/*.ts"],
    extends: [ts.configs.recommended],
    languageOptions: { globals: globals.jest },
    rules: { "@typescript-eslint/no-explicit-any": "off" },
  },
);
