import type { AuditEntry } from "../../../api/audit.ts";
import { POLL_MS, useList } from "../data/reads.ts";
import { joined, moment } from "../ui/format.ts";
import { Field, useFields } from "../ui/forms.tsx";
import { List } from "../ui/table.tsx";

type Row = AuditEntry & { tenant?: string };

function detailsOf({ details = {}, imported }: Row): string {
  const facts = Object.entries(details).map(
    ([name, it]) => `${name}: ${typeof it === "string" ? it : JSON.stringify(it)}`,
  );
  return joined(...facts, imported && "imported");
}

/** The tenant's log, or the operator's, which names each entry's tenant. */
function AuditLog({ isOperators }: { isOperators?: boolean }) {
  const path = isOperators ? "/admin/audit" : "/v1/audit";
  const fields = useFields(path, { tenant: "", action: "", actor: "", target: "" });
  const query = Object.fromEntries(Object.entries(fields.values).map(([name, value]) => [name, value.trim()]));
  const entries = useList<Row>(path, query, POLL_MS);
  return (
    <div class="page">
      <div class="fields">
        {isOperators && <Field label="Tenant" type="search" {...fields.bind("tenant")} />}
        <Field label="Action" type="search" hint="Such as key, or key.revoked" {...fields.bind("action")} />
        <Field label="Actor" type="search" hint="Such as operator, or key:<id>" {...fields.bind("actor")} />
        <Field label="Target" type="search" hint="Its whole name or id" {...fields.bind("target")} />
      </div>
      <List
        of={entries}
        label="Audit log"
        none="No entry matches."
        keyOf={({ tenant, id }) => `${tenant} ${id}`}
        columns={{
          Time: ({ atMs }) => moment(atMs),
          ...(isOperators && { Tenant: ({ tenant }: Row) => tenant }),
          Actor: ({ actor, keyName }) =>
            keyName ? (
              <>
                {keyName}
                <small>{actor}</small>
              </>
            ) : (
              actor
            ),
          Action: ({ action }) => <code>{action}</code>,
          Target: (entry) => (
            <>
              {entry.target}
              <small>{detailsOf(entry)}</small>
            </>
          ),
        }}
      />
    </div>
  );
}

export const AuditPage = () => <AuditLog />;
export const OperatorAuditPage = () => <AuditLog isOperators />;
