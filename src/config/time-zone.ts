import { isTable, type Remark, type Table, valueAt } from "./document.ts";

export function isTimeZone(name: unknown): name is string {
  if (typeof name !== "string") return false;
  try {
    new Intl.DateTimeFormat("en", { timeZone: name });
    return true;
  } catch {
    return false;
  }
}

/** It is a warning and no error, because stored configs can hold any value here and must still load. */
export function dropBadTimeZone(input: Table): Remark[] {
  const path = ["agents", "defaults"];
  const defaults = valueAt(input, path);
  if (!isTable(defaults) || defaults.userTimezone === undefined || isTimeZone(defaults.userTimezone)) return [];
  delete defaults.userTimezone;
  const message = "This is not a time zone, so the default is used. Give an IANA name, such as Europe/Berlin.";
  return [{ path: [...path, "userTimezone"], message }];
}
