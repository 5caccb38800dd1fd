/* .ci/scripts runs this from the project's root. */
import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // TypeScript finds undefined names, and knows those that a page's scripts share.
    rules: {
      "no-undef": "off",
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-shadow": "error",
    },
  },
  {
    files: ["formats/**"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({
          property,
          message: "Text must stay text.",
        })),
      ],
    },
  },
];
