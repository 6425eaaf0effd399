export const auditLimits = {
  /** The actor or the target of an audit entry; a longer one is cut. */
  auditNameChars: 1024,
  /** How long the operator's repeated reads of one path count as one audit entry. */
  auditSameReadMs: 300_000,
  /** One audit entry in an import, as JSON. */
  auditEntryChars: 64_000,
  /** How far in the future an imported audit entry may be dated, since clocks differ. */
  auditAheadMs: 3_600_000,
} as const;
