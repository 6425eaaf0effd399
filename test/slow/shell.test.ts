import { compareWithBash, scriptsIn } from "../workspace/shell/compare.ts";

compareWithBash(scriptsIn("same.txt"));
