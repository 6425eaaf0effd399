import type { ComponentChild } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Approval } from "../../../api/approvals.ts";
import type { Task } from "../../../api/records.ts";
import type { SessionDetail } from "../../../api/sessions.ts";
import { get, post, sessionPath, taskPath } from "../data/api.ts";
import { useOverview } from "../data/overview.ts";
import { useLoad } from "../data/reads.ts";
import { ofUser } from "../data/users.ts";
import { sessionLink } from "../frame/places.ts";
import { duration } from "../ui/format.ts";
import { Icon } from "../ui/icons.tsx";
import { nameOf } from "../ui/status.tsx";
import { Button, Outcome, useAction } from "../ui/widgets.tsx";

/** A card that has just moved under the pointer must not take a click that was meant for another. */
const SETTLE_MS = 500;
const PAGE_CARDS = 20;

/** Characters that draw nothing, or turn the text around, are shown as their escapes. */
function exactly(text: string): ComponentChild[] {
  return text.split(/((?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}])/u).map((piece, at) => {
    const escaped = () => `\\u${piece.codePointAt(0)?.toString(16).padStart(4, "0")}`;
    return at % 2 === 0 ? piece : <mark>{escaped()}</mark>;
  });
}

/** Each argument under its name, and text with its own lines and quotes. */
function Arguments({ json }: { json: string }) {
  let fields: [string, unknown][];
  try {
    fields = Object.entries(JSON.parse(json));
  } catch {
    return <pre>{json}</pre>;
  }
  if (fields.length === 0) return <pre>{json}</pre>;
  return (
    <dl class="arguments">
      {fields.map(([name, value]) => (
        <div key={name}>
          <dt>{exactly(name)}</dt>
          <dd>
            <pre>{exactly(typeof value === "string" && value.trim() ? value : JSON.stringify(value, null, 2))}</pre>
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Who asks, and what it was asked to do. */
async function readAsker(approval: Approval): Promise<{ name: string; href: string; work?: string }> {
  const { sessionKey, runId } = approval;
  const { ancestors, agentId, label, title } = await get<SessionDetail>(sessionPath(ofUser(approval, sessionKey)));
  const task = ancestors[0] && (await get<Task>(taskPath(runId)).catch(() => undefined));
  if (!task)
    return { name: label ?? agentId, href: sessionLink(ofUser(approval, ancestors[0] ?? sessionKey)), work: title };
  const work = nameOf(task) === task.task ? undefined : task.task;
  return { name: nameOf(task), href: sessionLink(ofUser(task, task.rootSessionKey), runId), work };
}

function Card({ approval, isSettled }: { approval: Approval; isSettled: boolean }) {
  const { id, tool, args, expiresAt, sessionKey } = approval;
  const overview = useOverview();
  const action = useAction();
  const { data: asker } = useLoad(id, () => readAsker(approval));
  const decide = (decision: string) => () =>
    isSettled &&
    action.run(async () => {
      await post(`/v1/approvals/${id}`, { decision });
      document.querySelector("main")?.focus();
      await overview.refresh();
    });
  const disabled = isSettled ? undefined : "true";
  return (
    <article class="request" aria-label={`Approval of ${tool}`}>
      <header>
        <Icon name="alert" />
        <p>
          <a href={asker?.href ?? sessionLink(ofUser(approval, sessionKey))}>{asker?.name ?? sessionKey}</a> asks to run{" "}
          <code>{tool}</code>
          {approval.user && ` for ${approval.user}`}
          {asker?.work && <small>{asker.work}</small>}
        </p>
      </header>
      <Arguments json={args} />
      <Outcome of={action} />
      <footer>
        <small>Expires in {duration(Math.max(60_000, expiresAt - Date.now()))}</small>
        <button type="button" aria-disabled={disabled} onClick={decide("deny")}>
          Deny
        </button>
        <button type="button" aria-disabled={disabled} onClick={decide("approve")} class="primary">
          Approve
        </button>
      </footer>
    </article>
  );
}

/** Tool calls that wait for a person, each with its exact arguments. */
export function ApprovalList({ approvals }: { approvals: Approval[] }) {
  const [most, setMost] = useState(PAGE_CARDS);
  const shown = approvals.slice(0, most);
  const ids = shown.map(({ id }) => id).join();
  const [settledIds, settle] = useState("");
  useLayoutEffect(() => {
    const timer = setTimeout(() => settle(ids), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [ids]);
  return (
    <div class="cards approvals" aria-live="polite">
      {shown.map((approval) => (
        <Card key={approval.id} approval={approval} isSettled={ids === settledIds} />
      ))}
      {approvals.length > most && <Button onClick={() => setMost(most + PAGE_CARDS)}>Show more</Button>}
    </div>
  );
}
