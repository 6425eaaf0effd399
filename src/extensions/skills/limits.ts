export const skillLimits = {
  /** The skills of one agent. Further ones are not loaded, and `covey skills list` says how many. */
  agentSkills: 300,
  /** One `SKILL.md`. A larger one is not loaded. */
  skillFileBytes: 256_000,
  /** The front matter of one `SKILL.md`. A skill with more is not loaded. */
  skillHeaderChars: 16_000,
  /** The front matter of all of an agent's skills. Skills beyond that are not loaded. */
  skillIndexChars: 380_000,
  /** A skill's description in a prompt. A longer one is cut. */
  skillDescriptionChars: 1024,
  /** The list of skills in a prompt. Descriptions are shortened to fit, and then left out. */
  skillPromptChars: 18_000,
} as const;
