// Builds the console for wrangler, which runs this before it bundles a checkout's Worker.
import { writeConsole } from "../src/cli/local/console-page.ts";

await writeConsole();
