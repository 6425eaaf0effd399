export const metricsLimits = {
  /** The models of one tenant that have metrics of their own; later ones count as `other`. */
  metricsModels: 20,
} as const;
