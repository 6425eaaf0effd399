import { useMemo, useState } from "preact/hooks";
import type { CommandReply, SessionDetail } from "../../../api/sessions.ts";
import { useAgents } from "../data/agents.ts";
import { get, hasStatus, post, randomName, sessionPath } from "../data/api.ts";
import { setDraft } from "../data/drafts.ts";
import { useOverview } from "../data/overview.ts";
import { go, sessionLink } from "../frame/places.ts";
import { Composer } from "../ui/composer.tsx";
import { Logo } from "../ui/icons.tsx";
import { Prose } from "../ui/prose.tsx";
import { Button } from "../ui/widgets.tsx";
import { DemoNotice } from "./first-run.tsx";

const BOX = "start";
const EXAMPLES = [
  "Name a river, a mountain and a desert.",
  "Have one sub-agent each argue for Postgres, SQLite and DynamoDB, then pick one for a chat app.",
  "/help",
];

function suggest(text: string): void {
  const input = document.querySelector("textarea");
  setDraft(BOX, input?.value && !EXAMPLES.includes(input.value) ? `${input.value}\n${text}` : text);
  input?.focus();
}

export function StartPage() {
  const overview = useOverview();
  const name = useMemo(() => `console:${randomName()}`, []);
  const agents = useAgents();
  const [agent, setAgent] = useState("");
  const [answer, setAnswer] = useState("");

  async function start(text: string, idempotencyKey: string): Promise<void> {
    const { hash } = location;
    const path = sessionPath(agent ? `agent:${agent}:${name}` : name);
    const { reply = "" } = await post<Partial<CommandReply>>(`${path}/messages`, { text }, idempotencyKey);
    setAnswer(reply);
    // A command such as /help answers without making a session.
    const session = await get<SessionDetail>(path).catch((error) =>
      hasStatus(error, 404) ? undefined : Promise.reject(error),
    );
    if (session && location.hash === hash) go(sessionLink(session.key));
    void overview.refresh();
  }

  return (
    <div class="start">
      <Logo />
      <h2>What should the agents work on?</h2>
      <p class="muted">Every sub-agent that gets a part of it appears on a live timeline.</p>
      <DemoNotice />
      <Composer label="Message" box={BOX} send={start} takesFocus>
        {agents.length > 1 && (
          <select aria-label="Agent" onChange={({ currentTarget }) => setAgent(currentTarget.value)}>
            <option value="">Default agent</option>
            {agents.map((id) => (
              <option key={id}>{id}</option>
            ))}
          </select>
        )}
      </Composer>
      <div class="examples">
        {EXAMPLES.map((text) => (
          <Button key={text} onClick={() => suggest(text)}>
            {text}
          </Button>
        ))}
      </div>
      <div role="status">
        <Prose text={answer} />
      </div>
    </div>
  );
}
