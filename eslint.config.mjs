import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["src/api/console/**"], languageOptions: { globals: globals.browser } },
  { files: ["benches/**", "tests/**"], languageOptions: { globals: globals.node } },
];
