import type { CDPSession, Dialog, ElementHandle, Frame, Page } from "@cloudflare/puppeteer";
import { messageOf, Refusal } from "../../refusal.ts";
import type { Act } from "./arguments.ts";
import { browserLimits } from "./limits.ts";
import { Notes } from "./notes.ts";
import { outline } from "./outline.ts";

/** What Puppeteer has but leaves out of its types: its accessibility snapshot cannot lead back to an element. */
interface FrameInternals {
  _id: string;
  client: CDPSession;
  mainRealm(): { adoptBackendNode(id: number): Promise<ElementHandle> };
}

export class Tab {
  readonly id: string;
  readonly page: Page;
  readonly console = new Notes();
  /** How to answer the next dialog. Without it, a question is declined. */
  nextAnswer: { accept: boolean; promptText?: string | undefined } | undefined;
  /** The elements of the snapshots since the last navigation. A ref is never used for a second element. */
  readonly #refs = new Map<string, { frame: FrameInternals; nodeId: number }>();
  #refCount = 0;

  constructor(id: string, page: Page, notes: Notes) {
    this.id = id;
    this.page = page;
    page.setDefaultTimeout(browserLimits.browserActionMs);
    page.on("console", (message) => this.console.add(`${message.type()}: ${message.text()}`));
    page.on("pageerror", (error) => this.console.add(`uncaught: ${messageOf(error)}`));
    page.on("dialog", (dialog) => void this.#answer(dialog, notes).catch(() => {}));
    page.on("framenavigated", (navigated) => {
      for (const [ref, { frame }] of this.#refs) if (frame === internalsOf(navigated)) this.#refs.delete(ref);
    });
  }

  /** The page and its frames as an outline, with a ref for each element that can be acted on. */
  async snapshot(interactiveOnly: boolean): Promise<string[]> {
    const sections: string[][] = [];
    for (const visible of this.page.frames().slice(0, browserLimits.browserFrames)) {
      const frame = internalsOf(visible);
      const isMain = visible === this.page.mainFrame();
      const reading = frame.client.send("Accessibility.getFullAXTree", { frameId: frame._id });
      // A frame may go away at any time.
      const { nodes } = await (isMain ? reading : reading.catch(() => ({ nodes: [] })));
      const lines = outline(nodes, interactiveOnly, this.#refMaker(frame));
      sections.push(isMain || lines.length === 0 ? lines : ["- iframe", ...lines.map((line) => `  ${line}`)]);
    }
    return sections.flat();
  }

  async element({ ref, selector }: Pick<Act, "ref" | "selector">): Promise<ElementHandle> {
    if (ref === undefined && selector === undefined)
      throw new Refusal(400, "bad_arguments", "Give a ref or a selector.");
    const known = this.#refs.get(ref?.replace(/^e?/, "e") ?? "");
    const finding = ref ? known?.frame.mainRealm().adoptBackendNode(known.nodeId) : this.page.$(selector ?? "");
    const element = await (ref ? finding?.catch(() => undefined) : finding);
    if (!element) throw new Refusal(404, "not_found", `${ref ?? selector} is not on the page. Take a new snapshot.`);
    return element;
  }

  #refMaker(frame: FrameInternals): (nodeId: number) => string {
    const given = new Map([...this.#refs].filter(([, it]) => it.frame === frame).map(([ref, it]) => [it.nodeId, ref]));
    return (nodeId) => {
      const ref = given.get(nodeId) ?? `e${++this.#refCount}`;
      this.#refs.set(ref, { frame, nodeId });
      return ref;
    };
  }

  /** An open dialog blocks the page, so each is answered at once. */
  #answer(dialog: Dialog, notes: Notes): Promise<void> {
    const { accept, promptText } = this.nextAnswer ?? { accept: ["alert", "beforeunload"].includes(dialog.type()) };
    this.nextAnswer = undefined;
    const outcome = accept ? "accepted" : "declined (to accept, use the action dialog first)";
    notes.add(`A dialog (${dialog.type()}) was ${outcome}: ${dialog.message()}`);
    return accept ? dialog.accept(promptText) : dialog.dismiss();
  }
}

function internalsOf(frame: Frame): FrameInternals {
  return frame as unknown as FrameInternals;
}
