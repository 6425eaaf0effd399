// Runs a Worker of the benchmark's own in workerd, as `covey dev` runs Covey's.
import { startWorker } from "../src/cli/local/workerd.ts";

const [entry = "", objects = "{}", port = "", modelUrl = "", storageFolder = ""] = process.argv.slice(2);

await startWorker({
  entry,
  objects: JSON.parse(objects),
  variables: { MODEL_URL: modelUrl },
  storageFolder,
  port: Number(port),
  onLog: console.error,
});
