import { registerHooks } from "node:module";

// workerd gives a `.wasm` import as a compiled module. Loading takes real time, so it is done before any simulation.
registerHooks({
  load(url, context, next) {
    if (!url.endsWith(".wasm")) return next(url, context);
    const source = `import { readFileSync } from "node:fs";
      export default new WebAssembly.Module(readFileSync(new URL(${JSON.stringify(url)})));`;
    return { format: "module", source, shortCircuit: true };
  },
});
await import("../../../src/extensions/workflows/script/interpreter.ts");
