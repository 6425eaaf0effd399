import { useState } from "preact/hooks";
import type { FileInfo } from "../../../api/files.ts";
import { may } from "../data/account.ts";
import { useAgents } from "../data/agents.ts";
import { download, hasStatus, request, send } from "../data/api.ts";
import { useList, useLoad } from "../data/reads.ts";
import { go, linkTo } from "../frame/places.ts";
import { bytes, counted, moment } from "../ui/format.ts";
import { Confirm, Field, Form, optionsOf, useFields } from "../ui/forms.tsx";
import { List } from "../ui/table.tsx";
import { Button, Outcome, Trouble, useAction } from "../ui/widgets.tsx";

/** A larger file is downloaded, and not shown. */
const SHOWN_BYTES = 500_000;

const filesOf = (agent: string): string => `/v1/agents/${encodeURIComponent(agent)}/files`;
const fileOf = (agent: string, path: string): string => `${filesOf(agent)}/${encodeURIComponent(path)}`;
const save = (agent: string, path: string): Promise<void> =>
  download(fileOf(agent, path), path.split("/").at(-1) ?? path);

/** Null if there is no such file, and no text if a box could not give it back as it is. */
async function readText(url: string): Promise<{ text?: string } | null> {
  const response = await request(url).catch((error) => (hasStatus(error, 404) ? null : Promise.reject(error)));
  if (!response) return null;
  const content = await response.arrayBuffer();
  if (!response.headers.get("content-type")?.startsWith("text/") || content.byteLength > SHOWN_BYTES) return {};
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(content);
  return new TextEncoder().encode(text).length === content.byteLength && !text.includes("\uFFFD") ? { text } : {};
}

function OneFile({ agent, path }: { agent: string; path: string }) {
  const url = fileOf(agent, path);
  const reading = useLoad(url, () => readText(url));
  const stored = reading.data === null ? "" : reading.data?.text;
  const fields = useFields(`file/${agent}/${path}`, { text: stored ?? "" });
  const action = useAction();
  async function write(): Promise<string> {
    if (((await readText(url))?.text ?? "") !== stored) {
      await reading.reload();
      throw new Error("The file has changed since you opened it. Save again to replace that with your text.");
    }
    // A box gives every line end as a line feed.
    await send(
      "PUT",
      url,
      stored?.includes("\r\n") ? fields.values.text.replace(/\r?\n/g, "\r\n") : fields.values.text,
    );
    await reading.reload();
    fields.clear();
    return "Saved.";
  }
  return (
    <div class="page">
      <div class="bar-of-actions">
        <a href={linkTo("files", agent)}>All files of {agent}</a>
        {reading.data && <Button onClick={() => action.run(() => save(agent, path))}>Download</Button>}
      </div>
      <Outcome of={action} />
      <Trouble {...reading} />
      {stored === undefined ? (
        reading.data && <p class="card muted">{path} is not UTF-8 text, or is too large to show.</p>
      ) : may("admin") ? (
        <Form title={path} verb="Save" submit={write}>
          <Field label="Text" rows={20} {...fields.bind("text")} />
        </Form>
      ) : (
        <section class="card form">
          <h2>{path}</h2>
          <pre>{reading.data ? stored : "There is no such file."}</pre>
        </section>
      )}
    </div>
  );
}

function Workspace({ agent, agents }: { agent: string; agents: string[] }) {
  const [under, setUnder] = useState("");
  const files = useList<FileInfo>(filesOf(agent), { under: under.trim() });
  const fields = useFields("file", { path: "" });
  const action = useAction();
  const upload = (input: HTMLInputElement) =>
    action.run(async () => {
      const chosen = [...(input.files ?? [])];
      input.value = "";
      for (const file of chosen)
        await send("PUT", fileOf(agent, [under.trim(), file.name].filter(Boolean).join("/")), file).finally(
          files.reload,
        );
      return `Uploaded ${counted(chosen.length, "file")}.`;
    });
  async function begin(): Promise<void> {
    go(linkTo("files", agent, fields.values.path.trim()));
    fields.clear();
  }
  return (
    <div class="page">
      <div class="fields">
        <Field label="Agent" options={optionsOf(agents)} value={agent} set={(id) => go(linkTo("files", id))} />
        <Field label="Folder" type="search" value={under} set={setUnder} />
        {may("admin") && (
          <label class="field">
            Upload, replacing files of the same name
            <input type="file" multiple onChange={({ currentTarget }) => upload(currentTarget)} />
          </label>
        )}
      </div>
      <Outcome of={action} />
      <List
        of={files}
        label="Files"
        none="There is no file here."
        keyOf={({ path }) => path}
        columns={{
          Path: ({ path }) => <a href={linkTo("files", agent, path)}>{path}</a>,
          Size: ({ sizeBytes }) => bytes(sizeBytes),
          Changed: ({ modifiedAtMs }) => moment(modifiedAtMs),
        }}
        actions={({ path }) => (
          <>
            <Button label={`Download ${path}`} onClick={() => action.run(() => save(agent, path))}>
              Download
            </Button>
            {may("admin") && (
              <Confirm
                verb="Delete"
                what={path}
                warning="It cannot be brought back."
                action={action}
                work={() => send("DELETE", fileOf(agent, path)).then(files.reload)}
              />
            )}
          </>
        )}
      />
      {may("admin") && (
        <Form title="Write a file" verb="Open" submit={begin}>
          <Field label="Path" required hint="AGENTS.md goes into the agent's prompt." {...fields.bind("path")} />
        </Form>
      )}
    </div>
  );
}

export function FilesPage({ place: [named, path] }: { place: string[] }) {
  const agents = useAgents();
  const agent = named || agents[0];
  if (!agent) return null;
  return path ? <OneFile key={path} agent={agent} path={path} /> : <Workspace agent={agent} agents={agents} />;
}
