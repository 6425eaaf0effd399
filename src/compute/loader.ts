import { Buffer } from "node:buffer";

/** For loading the code, beside the job's own time. */
const START_MS = 2000;

interface Code {
  compatibilityDate: string;
  /** By name. A WebAssembly module is in base64. */
  modules: Record<string, string>;
}

/** The Worker behind the binding `COMPUTE`. It gives each job a new isolate, with no network and a limit of CPU time. */
export function loaderWorker({ compatibilityDate, modules }: Code): ExportedHandler<{ LOADER: WorkerLoader }> {
  const moduleOf = (name: string, text: string): WorkerLoaderModule =>
    name.endsWith(".wasm") ? { wasm: new Uint8Array(Buffer.from(text, "base64")).buffer } : { js: text };
  return {
    fetch(request, { LOADER }) {
      const worker = LOADER.load({
        compatibilityDate,
        compatibilityFlags: ["nodejs_compat"],
        mainModule: "jobs.js",
        modules: Object.fromEntries(Object.entries(modules).map(([name, text]) => [name, moduleOf(name, text)])),
        globalOutbound: null,
        limits: { cpuMs: Number(new URL(request.url).searchParams.get("timeoutMs")) + START_MS },
      });
      return worker.getEntrypoint().fetch(request);
    },
  };
}
