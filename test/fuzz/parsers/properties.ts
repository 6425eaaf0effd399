import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Refusal } from "../../../src/refusal.ts";
import { oddText, SCALE, seeded } from "../cases.ts";

const SPACES = [" ", "\n", "\n\n", "\r\n", "\r", "\t", "\u00a0", "\u2028", "\u200b"];

/** A test that gives `check` so many cases, each with one value of every arbitrary. */
export function holds(title: string, cases: number, arbitraries: fc.Arbitrary<unknown>[], check) {
  const property = fc.asyncProperty(fc.tuple(...arbitraries), async (values) => {
    await check(...values);
  });
  test(title, { timeout: 120_000 * SCALE }, () => fc.assert(property, seeded(cases)));
}

/** A parser's own tests draw from its grammar. This mixes its syntax with any text at all. */
export function mixOf(...syntax: string[]) {
  const piece = fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...syntax, ...SPACES) }, oddText);
  return joined(piece, 20);
}

export function joined(piece: fc.Arbitrary<string>, maxLength: number, separator = "") {
  return fc.array(piece, { maxLength, size: "max" }).map((pieces) => pieces.join(separator));
}

export function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

/** The CLI refuses with a plain `Error`, whose message may quote that of a fault in the code. */
export function unlessExplained<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error.constructor !== Error && !(error instanceof Refusal)) throw error;
    expect(error.message).not.toMatch(/Cannot (read|set) prop|Cannot (convert|destructure)|is not (a func|iterable)/);
  }
}

export function inPieces<T extends string | Uint8Array>(whole: T, size: number): T[] {
  return Array.from({ length: Math.ceil(whole.length / size) }, (_, n) => whole.slice(n * size, (n + 1) * size) as T);
}

/** A body that arrives so many bytes at a time. */
export const bodyOf = (text: string, size: number) =>
  ReadableStream.from(inPieces(new TextEncoder().encode(text), size));

/** No test of such a text is timed. A pattern that reads it again from each position takes many minutes, and so fails. */
export const filled = (piece: string, chars: number) => piece.repeat(chars / piece.length);
