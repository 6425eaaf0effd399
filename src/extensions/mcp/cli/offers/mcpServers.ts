import { createInterface } from "node:readline";
import type { WebSocket } from "ws";
import { type ProgramConfig, readPrograms } from "../../../../cli/programs/config.ts";
import type { ReadOffers } from "../../../../cli/programs/offer.ts";
import { logLine, type Program, startProgram } from "../../../../cli/programs/program.ts";
import { limits } from "../../../../limits/index.ts";
import { Refusal } from "../../../../refusal.ts";
import { mcpLimits } from "../../limits.ts";

/** A close frame holds 123 bytes. The log has the whole reason. */
function hangUp(socket: WebSocket, reason: string): void {
  socket.close(1011, reason.replace(/[^ -~]/g, "?").slice(0, 123));
}

/** Each line of the server's output is one frame, and each frame one line of its input. */
async function relay(name: string, socket: WebSocket, server: Program): Promise<void> {
  let lineBytes = 0;
  server.stdout.on("data", (piece: Buffer) => {
    lineBytes += piece.includes("\n") ? piece.indexOf("\n") : piece.length;
    if (lineBytes > mcpLimits.mcpResponseBytes) {
      hangUp(socket, `its answer was over ${mcpLimits.mcpResponseBytes} bytes`);
      server.stdout.destroy();
    }
    if (piece.includes("\n")) lineBytes = piece.length - piece.lastIndexOf("\n");
  });
  // Servers print banners there too.
  createInterface({ input: server.stdout }).on("line", (line) => line.startsWith("{") && socket.send(line));
  server.stdin.on("error", () => {});
  socket.on("message", (data) => server.stdin.write(`${data}\n`));
  socket.on("close", () => void server.stop());
  const pinging = setInterval(() => socket.ping(), mcpLimits.mcpIdleMs);
  const reason = await server.exited;
  clearInterval(pinging);
  await server.stop();
  if (socket.readyState === socket.OPEN) logLine(`The MCP server ${name} ${reason}. ${server.lastWords()}`);
  hangUp(socket, `it ${reason}. ${server.lastWords()}`);
}

const readOffers: ReadOffers = (list, folder) => {
  const servers = new Map(readPrograms(list, folder));
  const running = new Set<Program>();
  return {
    names: [...servers.keys()],
    async serve(name, _parameters, accept) {
      if (running.size >= mcpLimits.mcpProcesses) {
        throw new Refusal(429, "full", `The runner has ${running.size} MCP servers running, the most that it may.`);
      }
      accept((socket) => {
        const server = startProgram(servers.get(name) as ProgramConfig, limits.closeMs);
        running.add(server);
        void relay(name, socket, server).finally(() => running.delete(server));
      });
    },
    async close() {
      await Promise.all([...running].map((server) => server.stop()));
    },
  };
};

export default readOffers;
