/** A configured address, ready for a path. The lookbehind keeps a long run of slashes from being read again and again. */
export function withoutEndSlashes(address: string): string {
  return address.replace(/(?<!\/)\/+$/, "");
}
