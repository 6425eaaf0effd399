import { useRef, useState } from "preact/hooks";
import type { ConfigCheck, ConfigRemark, StoredConfig } from "../../../api/config.ts";
import { post } from "../data/api.ts";
import { saveConfig } from "../data/config.ts";
import { draftOf, useDraft } from "../data/drafts.ts";
import { SLOW_POLL_MS, useRead } from "../data/reads.ts";
import { counted } from "../ui/format.ts";
import { Confirm } from "../ui/forms.tsx";
import { Button, Outcome, Trouble, useAction } from "../ui/widgets.tsx";
import { Diff } from "./config-diff.tsx";
import { ConfigVersions, textOfConfig } from "./config-versions.tsx";

const DRAFT = "config";

function selectLine(area: HTMLTextAreaElement, line: number): void {
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((chars, { length }) => chars + length + 1, 0);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  area.previousElementSibling?.children[line - 1]?.scrollIntoView({ block: "center" });
}

function Editor({ current, reload }: { current: StoredConfig; reload(): Promise<void> }) {
  const [draft, setDraft] = useDraft(DRAFT);
  /** The version that the draft was begun from. */
  const [base = String(current.version), setBase] = useDraft(`${DRAFT}/base`);
  const [found, setFound] = useState<ConfigCheck>({ problems: [], remarks: [] });
  const area = useRef<HTMLTextAreaElement>(null);
  const action = useAction();
  const stored = textOfConfig(current);
  const text = draft ?? stored;

  function edit(next: string | undefined): void {
    setBase(next === undefined ? undefined : base);
    setDraft(next);
  }
  async function check(): Promise<string> {
    const result = await post<ConfigCheck>("/v1/config/check", text);
    setFound(result);
    if (result.problems.length > 0)
      throw new Error(`It has ${counted(result.problems.length, "problem")}, and was not stored.`);
    return "It can be stored.";
  }
  async function save(): Promise<string> {
    await check();
    const { version, warnings } = await saveConfig(text, Number(base)).finally(reload);
    // What was typed meanwhile is a draft on the new version.
    if (draftOf(DRAFT) === draft) edit(undefined);
    else setBase(String(version));
    setFound({
      problems: [],
      remarks: warnings.map(({ path, message }) => ({ message: path ? `${path}: ${message}` : message })),
    });
    return `Stored as version ${version}.`;
  }

  const remarks = [...found.problems, ...found.remarks];
  const toneOf = (remark?: ConfigRemark) => remark && (found.problems.includes(remark) ? "bad" : "warn");
  return (
    <section class="card form" aria-label="Editor">
      <h2>Version {current.version}</h2>
      <p class="muted">Write JSON5. Comments are not kept, and a credential is moved into a secret.</p>
      {Number(base) !== current.version && (
        <p class="trouble">
          You began from version {base}. Look at your changes below, since they may undo someone else's.
          <Button onClick={() => setBase(String(current.version))}>Keep mine</Button>
        </p>
      )}
      <div class="editor">
        <div class="numbers" aria-hidden="true">
          {text.split("\n").map((_, at) => (
            <div key={at} data-tone={toneOf(remarks.find(({ line }) => line === at + 1))}>
              {at + 1}
            </div>
          ))}
        </div>
        <textarea
          ref={area}
          aria-label="The config"
          wrap="off"
          spellcheck={false}
          autocapitalize="none"
          value={text}
          onInput={({ currentTarget }) => edit(currentTarget.value)}
        />
      </div>
      {remarks.map((remark) => {
        const { line, message } = remark;
        return (
          <p key={message} class="remark-line" data-tone={toneOf(remark)}>
            {line && <Button onClick={() => area.current && selectLine(area.current, line)}>Line {line}</Button>}{" "}
            {message}
          </p>
        );
      })}
      <footer>
        <Button kind="primary" onClick={() => action.run(save)}>
          Save
        </Button>
        <Button onClick={() => action.run(check)}>Check</Button>
        {draft !== undefined && (
          <Confirm
            verb="Discard"
            what="your changes"
            warning="The stored config is shown again."
            action={action}
            work={async () => [edit(undefined), setFound({ problems: [], remarks: [] })]}
          />
        )}
        <Outcome of={action} />
      </footer>
      {draft !== undefined && <Changes before={stored} after={draft} />}
    </section>
  );
}

function Changes(texts: { before: string; after: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Your changes</summary>
      {isOpen && <Diff {...texts} />}
    </details>
  );
}

export function ConfigPage() {
  const reading = useRead<StoredConfig>("/v1/config", SLOW_POLL_MS);
  const { data: current, reload } = reading;
  return (
    <div class="page">
      <Trouble {...reading} />
      {current && <Editor {...{ current, reload }} />}
      {current && <ConfigVersions {...{ current, reload }} />}
    </div>
  );
}
