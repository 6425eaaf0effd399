export const filesLimits = {
  /** How long an upload is kept if no session uses it. */
  unusedUploadMs: 7 * 24 * 3_600_000,
  /** The text of one attachment or document. */
  documentChars: 8_000_000,
  /** The XML inside a Word file or a spreadsheet, unpacked. */
  unpackedBytes: 64 * 1024 * 1024,
  /** A PDF that goes to a model as it is; a larger one goes as text. */
  nativePdfBytes: 6_000_000,
  /** The files that one task lists; further ones stay in the workspace, and are counted. */
  producedFiles: 100,
  /** The size of the files that one task lists and wrote itself, together. */
  producedBytes: 64 * 1024 * 1024,
} as const;
