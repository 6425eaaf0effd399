// Outlives a bridge or a runner that is killed, to end the process groups that it had. Each line is "+<id>" or "-<id>".
import { createInterface } from "node:readline";

const groups = new Set();
for await (const line of createInterface({ input: process.stdin })) {
  groups[line[0] === "+" ? "add" : "delete"](Number(line.slice(1)));
}
for (const group of groups) {
  try {
    process.kill(-group, "SIGKILL");
  } catch {
    // It ended by itself when its input closed.
  }
}
