// CommonJS, because only `require` looks in NODE_PATH, where scripts/lint.sh puts the packages.
const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");

module.exports = [
  { ignores: ["build/", ".local/"] },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  { ignores: ["apps/gateway/console/**"], languageOptions: { globals: globals.node } },
  {
    files: ["apps/gateway/console/*.js"],
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" },
  },
];
