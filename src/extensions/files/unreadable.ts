import { Refusal } from "../../refusal.ts";
import { filesLimits } from "./limits.ts";

/** `why` is the rest of a sentence that starts with the file's name. */
export function unreadable(name: string, why: string): Refusal {
  return new Refusal(415, "unreadable_file", `${JSON.stringify(name)} ${why}`);
}

export function tooLarge(name: string, why: string): Refusal {
  return new Refusal(413, "too_large", `${JSON.stringify(name)} ${why}`);
}

export function scanRefusal(name: string): Refusal {
  const remedy = "Run it through text recognition (OCR), or send its pages as images.";
  return unreadable(name, `is a PDF without text that can be read, most likely a scan. ${remedy}`);
}

export function assertTextFits(name: string, chars: number): void {
  const most = filesLimits.documentChars;
  if (chars > most) throw tooLarge(name, `has more than ${most} characters of text. Split it.`);
}
