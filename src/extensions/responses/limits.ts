export const responsesLimits = {
  /** The `item_reference`s in the input of one response. */
  responseReferences: 500,
  /** The files and images that one response names by URL. */
  responseUrls: 8,
  /** The size of the files and images that one response names by URL, together. */
  responseUrlBytes: 16 * 1024 * 1024,
} as const;
