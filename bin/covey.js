#!/usr/bin/env node
import { isCheckout, launch } from "./launcher.js";

await launch(isCheckout ? "src/cli/main.ts" : "dist/cli/main.js");
