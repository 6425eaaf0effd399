import { z } from "zod";

export const runnerSchema = z.object({
  name: z.string(),
  connected: z.boolean(),
  connectedAt: z.number().optional().describe("When it last connected"),
  sandbox: z.string().optional().describe("`bubblewrap` or `none`, as the runner says"),
  offers: z.array(z.string()).optional().describe("Each is `mcpServers/<name>` or `harnesses/<name>`"),
  commands: z.number().describe("Those that it runs, or that wait for it"),
});
export type Runner = z.infer<typeof runnerSchema>;
