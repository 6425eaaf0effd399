/** Names that models have learnt from other harnesses. */
export const PATH_ALIASES = { file_path: "path", filePath: "path" };
