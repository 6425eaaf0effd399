export { httpHelpers } from "./api.ts";
export { startCovey } from "./covey.ts";
export { makeFolder, removeFolder } from "./folders.ts";
export { modelConfig } from "./model.ts";
export { runCli, spawnCovey, startCli } from "./process.ts";
export { count, cut, delegate, fail, hang, say, spawn, use, YIELD } from "./replies.ts";
export { startModel } from "./strict-model.ts";
export { gate, until } from "./until.ts";
