import { z } from "zod";
import { flag, list } from "../keys.ts";

/** Services give ids as numbers or as strings, and people copy them as they come. */
export const chatIdSchema = z.union([z.string(), z.int()]);
export const chatIdsSchema = z.array(chatIdSchema);
export type ChatIds = z.infer<typeof chatIdsSchema>;

/** Which hosts a model may choose. `web_fetch` and `browser` each have one. */
export const ssrfPolicySchema = z.object({
  allowedHostnames: list(
    "Private hosts that may be reached, under `covey dev` or where the operator allows private URLs.",
  ),
  dangerouslyAllowPrivateNetwork: flag(
    "Opens every private host, under `covey dev` or where the operator allows private URLs.",
  ),
  blockedHostnames: list("Hosts that are never reached. `*.example.com` covers the names below example.com."),
});
export type SsrfPolicy = z.infer<typeof ssrfPolicySchema>;
