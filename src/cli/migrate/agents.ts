import { entriesOf, isTable, type Path, type Table, valueAt } from "../../config/document.ts";

export interface WrittenAgent {
  id: string;
  path: Path;
  /** The agent's part of the document, which a migration may add to. */
  entry: Table;
}

/** The agents as the file has them, in either shape. A file with none is given the `main` that it implies. */
export function writtenAgents(document: Table): WrittenAgent[] {
  const agents = ["list", "entries"].flatMap((shape) =>
    entriesOf(valueAt(document, ["agents", shape])).flatMap(([key, entry]) =>
      isTable(entry)
        ? { id: String(shape === "list" ? entry.id : key).toLowerCase(), path: ["agents", shape, key], entry }
        : [],
    ),
  );
  if (agents.length > 0) return agents;
  const entry = { id: "main" };
  document.agents = { ...(document.agents as Table | undefined), list: [entry] };
  return [{ id: "main", path: ["agents", "list", 0], entry }];
}

export function defaultAgent(agents: WrittenAgent[]): WrittenAgent {
  return agents.find(({ entry }) => entry.default === true) ?? (agents[0] as WrittenAgent);
}
