export const tenantsLimits = {
  /** A tenant's id. */
  tenantIdChars: 63,
  /** The keys of one tenant. */
  tenantKeys: 200,
  /** An end user's id. */
  userIdChars: 256,
  /** How long a user's token can last. */
  userTokenSeconds: 86_400,
  /** The secrets of one tenant. */
  tenantSecrets: 500,
  /** A secret's name. */
  secretNameChars: 128,
  /** A secret's value. */
  secretChars: 32_000,
  /** All of a tenant's secrets, as they are stored. */
  tenantSecretsBytes: 2_000_000,
  /** One of the Worker's variables, such as `COVEY_PROVIDERS`, in a deployment. */
  variableBytes: 5000,
  /** The config versions that a tenant keeps; older ones are dropped. */
  configVersions: 200,
  /** The prompt files of all of a tenant's agents together; files beyond that stay out of prompts. */
  tenantPromptChars: 8_000_000,
  /** How far the operator's usage totals may lag. */
  usageReportMs: 2000,
  /** How long an unended task may go without progress before the operator's list shows it as stuck. */
  stuckMs: 600_000,
  /** How much of a refused request's body is still taken in, so that its sender can read the refusal. */
  refusedBodyBytes: 128 * 1024 * 1024,
  /** One line of an import. */
  importLineChars: 24_000_000,
} as const;
