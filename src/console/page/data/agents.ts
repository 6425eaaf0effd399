import { useRead } from "./reads.ts";

/** The ids of the tenant's agents, or none until they have been read. */
export function useAgents(): string[] {
  const { data } = useRead<{ data: { id: string }[] }>("/v1/models");
  return data?.data.flatMap(({ id }) => /^covey\/(?!default$)(.+)/.exec(id)?.[1] ?? []) ?? [];
}
