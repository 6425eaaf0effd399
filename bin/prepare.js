// npm runs this before it packs Covey or installs it from a git URL. It also does after `npm ci`, which needs no build.
import { isCheckout, launch } from "./launcher.js";

if (isCheckout && process.env.npm_command !== "ci") await launch("scripts/build.ts");
