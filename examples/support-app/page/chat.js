// The customer's side. It talks to Covey itself, with a token that is good for this customer alone.
import { Covey } from "./covey.js";
import { byId, element, shop } from "./shared.js";

const SESSION = "agent:support:main";
const STATUS = { queued: "Working…", running: "Working…", waiting: "Waiting for our staff…" };

let issued = { expiresAtMs: 0 };
async function token() {
  if (issued.expiresAtMs < Date.now() + 60_000) issued = await shop("POST", "/token");
  return issued.token;
}

/** The answer that is being streamed. */
const draft = element("p", "", { className: "assistant" });

function append(paragraph) {
  byId("messages").append(paragraph);
  paragraph.scrollIntoView({ block: "end" });
}

function dropDraft() {
  draft.remove();
  draft.textContent = "";
}

function showEntry({ role, source, parts }) {
  dropDraft();
  if (role !== "assistant" && source?.kind !== "user") return;
  const lines = parts.flatMap((part) =>
    part.type !== "text" ? [] : part.file ? `Attached: ${part.file.name}` : part.text,
  );
  if (lines.length > 0) append(element("p", lines.join("\n"), { className: role }));
}

const isBusy = () => Object.values(STATUS).includes(byId("status").textContent);

function show(event) {
  if (event.type === "message") showEntry(event.entry);
  if (event.type === "step") dropDraft();
  if (event.type === "delta") {
    draft.textContent += event.text;
    append(draft);
  }
  if (event.type === "run") byId("status").textContent = event.error ?? STATUS[event.state] ?? "";
  // A run's end is missed if the stream was cut at the time.
  if (event.type === "idle" && isBusy()) byId("status").textContent = "";
  if (event.type === "reset") byId("messages").replaceChildren();
}

async function send(covey, text, file) {
  const attachments = file && [{ fileId: (await covey.uploadFile(file, { name: file.name })).id }];
  const { reply } = await covey.sendMessage(SESSION, { text, attachments });
  // Only a chat command, such as /stop, is answered at once.
  if (reply) append(element("p", reply));
}

async function submit(covey, form) {
  const [text, file] = [form.elements.text.value, form.elements.file.files[0]];
  byId("error").textContent = "";
  form.reset();
  try {
    await send(covey, text, file);
  } catch (error) {
    form.elements.text.value ||= text;
    throw error;
  }
}

export async function showChat(url, signOut) {
  const covey = new Covey({ url, key: token });
  // From 0, the conversation so far comes first.
  const events = await covey.followSession(SESSION, { after: 0 });

  byId("compose").onsubmit = (event) => {
    event.preventDefault();
    void submit(covey, event.target);
  };
  byId("erase").onclick = async () => {
    if (!confirm("Delete your conversation and your files for good?")) return;
    events.close();
    await shop("DELETE", "/me");
    await signOut();
  };
  byId("chat").hidden = byId("erase").hidden = false;

  for await (const event of events) show(event);
}
