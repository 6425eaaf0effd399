import { z } from "zod";

const skillStatusSchema = z.object({
  name: z.string(),
  description: z.string().optional(),
  path: z.string().describe("Its SKILL.md, in the agent's workspace"),
  status: z.enum(["ready", "missing", "off", "invalid"]).describe("`missing` is for a requirement that is not met"),
  reason: z.string().optional().describe("Why it is not ready"),
});
export type SkillStatus = z.infer<typeof skillStatusSchema>;

export const skillListSchema = z.object({
  data: z.array(skillStatusSchema),
  next: z.null(),
  omitted: z.number().describe("How many more there are than the limits allow"),
});
export type SkillList = z.infer<typeof skillListSchema>;
