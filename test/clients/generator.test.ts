import { expect, test } from "vitest";
import { pythonTypes } from "../../scripts/clients/python.ts";
import { typescriptTypes } from "../../scripts/clients/typescript.ts";

const properties = Object.fromEntries([..."abcdef"].map((name) => [name, { type: "string" }]));
const api = {
  types: new Map([
    ["Open", { type: "object", properties, additionalProperties: {} }],
    ["Closed", { type: "object", properties, additionalProperties: false }],
  ]),
  methods: [],
};

test("a named open object takes further fields in TypeScript, and a closed one does not inherit that", () => {
  const [open, closed] = typescriptTypes(api).split(/(?=export)/);
  expect(open).toContain("[field: string]: any;");
  expect(closed).not.toMatch(/Open|\[field/);
});

test("a named open object is a dict in Python, and a closed one does not extend it", () => {
  expect(pythonTypes(api)).toContain("Open: TypeAlias = dict[str, Any]\nclass Closed(TypedDict):");
});
