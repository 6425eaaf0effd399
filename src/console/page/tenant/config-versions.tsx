import { useLayoutEffect, useState } from "preact/hooks";
import type { ConfigVersion, Saved, StoredConfig } from "../../../api/config.ts";
import { send } from "../data/api.ts";
import { useList, useRead } from "../data/reads.ts";
import { moment } from "../ui/format.ts";
import { Confirm } from "../ui/forms.tsx";
import { List } from "../ui/table.tsx";
import { Button, Outcome, Trouble, useAction } from "../ui/widgets.tsx";
import { Diff } from "./config-diff.tsx";

export const textOfConfig = ({ config }: StoredConfig): string => JSON.stringify(config, null, 2);

function Comparison({ version, current }: { version: number; current: StoredConfig }) {
  const reading = useRead<StoredConfig>(`/v1/config?version=${version}`);
  return (
    <section class="card form" aria-label="Changes">
      <h2>From version {version} to the current one</h2>
      <Trouble {...reading} />
      {reading.data && <Diff before={textOfConfig(reading.data)} after={textOfConfig(current)} />}
    </section>
  );
}

export function ConfigVersions({ current, reload }: { current: StoredConfig; reload(): Promise<void> }) {
  const versions = useList<ConfigVersion>("/v1/config/versions");
  const [compared, compare] = useState<number | undefined>(undefined);
  const action = useAction();
  async function rollBack(version: number): Promise<string> {
    const saved = await send<Saved>(
      "POST",
      "/v1/config/rollback",
      { version },
      { "if-match": `"${current.version}"` },
    ).finally(reload);
    return `Version ${version} is the config again, as version ${saved.version}.`;
  }
  useLayoutEffect(() => void versions.reload(), [current.version]);
  return (
    <>
      <h2>Versions</h2>
      <Outcome of={action} />
      {compared !== undefined && <Comparison version={compared} current={current} />}
      <List
        of={versions}
        label="Versions"
        none="No config has been stored yet."
        keyOf={({ version }) => String(version)}
        columns={{ Version: ({ version }) => version, Stored: ({ createdAt }) => moment(createdAt) }}
        actions={({ version }) =>
          version === current.version ? (
            <span class="muted">Current</span>
          ) : (
            <>
              <Button label={`Compare version ${version}`} onClick={() => compare(version)}>
                Compare
              </Button>
              <Confirm
                verb="Restore"
                what={`version ${version}`}
                action={action}
                work={() => rollBack(version)}
                warning="It is stored again as the newest version. Secrets keep their present values."
              />
            </>
          )
        }
      />
    </>
  );
}
