import { sessionAddress } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import { defineMessage, defineTimer, type Handlers } from "../../../actor/handlers.ts";
import { type Route, sameRoute } from "../../../api/route.ts";
import { hideSecrets } from "../../../config/secrets.ts";
import { childChanged, otherSessionErased } from "../../../objects/session/hooks.ts";
import type { Session } from "../../../objects/session/session.ts";
import { findChild } from "../../../objects/session/subagents/parent/records.ts";
import { hasEnded } from "../../../objects/session/subagents/parent/transition.ts";
import type { Child } from "../../../objects/session/subagents/protocol.ts";
import { findAccount } from "../accounts.ts";
import { channelsLimits } from "../limits.ts";
import { hasAsideWaiting, postFailed, postToChat } from "../post.ts";
import { progressHead, progressRows } from "./text.ts";

/**
 * The progress of one request in a chat. It lives in each session that spawns for it, and so hears of every change.
 * The one in the chat shows it there, and a sub-agent tells its requester.
 */
interface Board {
  /** The run id of its first child. */
  id: string;
  rootRunId: string;
  route: Route;
  /** In a sub-agent: its own run, under which its requester lists these children. */
  under?: string;
  runIds: string[];
  /** The rows that active children have reported for their own children, by their run ids. */
  below: Record<string, string[]>;
  /** Children that have ended, and made room for later ones. */
  earlier: number;
  /** What was sent last. */
  shown?: { text: string; isFinal: boolean };
  nextAtMs: number;
  isOver: boolean;
  /** The service has refused it for good, as it does once someone deletes the message. */
  isRefused?: true;
}

/** The least recently changed first. */
const boards = defineCell<Board[]>("chat.progress");
const refresh = defineTimer("chat.progress");
const rowsReported = defineMessage<{ runId: string; rows: string[] }>("chat.progress");
const DEFAULTS = { enabled: true, afterSeconds: 5, everySeconds: 5 };

function settingsOf({ config }: Session, route: Route): typeof DEFAULTS {
  // WhatsApp cannot edit, so each change would be a further message.
  const ofService = route.channel === "whatsapp" && { enabled: false };
  return { ...DEFAULTS, ...config.progress, ...ofService, ...findAccount(config, route)?.settings.progress };
}

function findBoard(session: Session, matches: (board: Board) => boolean): Board | undefined {
  return session.db.get(boards)?.find(matches);
}

function save(session: Session, board: Board): Board {
  const all = [...(session.db.get(boards) ?? []).filter(({ id }) => id !== board.id), board];
  const over = all.filter(({ isOver, shown }) => isOver && shown).slice(-channelsLimits.progressMessages);
  const kept = all.filter((it) => !it.isOver || over.includes(it));
  session.db.set(boards, kept.length > 0 ? kept : undefined);
  return board;
}

function childrenOf(session: Session, { runIds }: Board): Child[] {
  return runIds.flatMap((runId) => findChild(session, runId) ?? []);
}

function show(session: Session, board: Board): void {
  const children = childrenOf(session, board);
  const isOver = children.every(hasEnded);
  const rows = progressRows(children, board);
  const text = hideSecrets([progressHead(children, board.earlier), ...rows].join("  \n"), session.tenant);
  // Work that was over before its message was due gets none.
  const isNews = text !== board.shown?.text && !board.isRefused && (board.shown || !isOver);
  if (isOver) session.timers.clear(refresh, board.id);
  if (isNews) {
    const requester = sessionAddress(session.state.ancestors.at(-1) ?? "");
    if (board.under) session.send(requester, rowsReported, { runId: board.under, rows });
    else postToChat(session, board.route, { text, editKey: board.id, aside: true });
    save(session, { ...board, isOver, shown: { text, isFinal: isOver }, nextAtMs: nextEditMs(session, board) });
  } else if (isOver) save(session, { ...board, isOver });
}

function nextEditMs(session: Session, { route }: Board): number {
  return session.host.now() + settingsOf(session, route).everySeconds * 1000;
}

function addToBoard(session: Session, child: Child, route: Route): Board | undefined {
  const { runId, rootRunId, parentRunId } = child.spawn;
  const { enabled, afterSeconds } = settingsOf(session, route);
  if (!enabled) return undefined;
  const board = findBoard(session, (it) => it.rootRunId === rootRunId && sameRoute(it.route, route));
  if (!board) {
    const nextAtMs = session.host.now() + afterSeconds * 1000;
    const start = { id: runId, rootRunId, route, under: child.route ? undefined : parentRunId };
    return save(session, { ...start, runIds: [runId], below: {}, earlier: 0, nextAtMs, isOver: false });
  }
  const oldest =
    board.runIds.length >= channelsLimits.progressRows ? childrenOf(session, board).find(hasEnded) : undefined;
  const runIds = [...board.runIds.filter((id) => id !== oldest?.spawn.runId), runId];
  return save(session, { ...board, runIds, earlier: board.earlier + (oldest ? 1 : 0), isOver: false });
}

function refreshSoon(session: Session, { id, nextAtMs }: Board): void {
  session.timers.setBy(refresh, Math.max(session.host.now(), nextAtMs), id);
}

export const liveProgress: Handlers<Session> = [
  childChanged.handle((session: Session, child) => {
    const { spawn, source, status } = child;
    const route =
      child.route ?? (session.state.ancestors.length > 0 && spawn.parentRunId ? session.state.originRoute : undefined);
    if (!route?.context?.senderId || source !== "subagent" || session.state.actsFor || child.completion) return;
    const board =
      findBoard(session, ({ runIds }) => runIds.includes(spawn.runId)) ??
      (status === "active" ? addToBoard(session, child, route) : undefined);
    if (!board || board.isOver) return;
    // The final state is shown at once, without throttling, unless the last edit was a final one too.
    if (hasEnded(child) && !board.shown?.isFinal && childrenOf(session, board).every(hasEnded)) show(session, board);
    else refreshSoon(session, board);
  }),

  rowsReported.handle((session: Session, { runId, rows }) => {
    const board = findBoard(session, ({ runIds, isOver }) => !isOver && runIds.includes(runId));
    if (!board) return;
    const active = childrenOf(session, board).flatMap((child) => (hasEnded(child) ? [] : child.spawn.runId));
    const below = Object.entries({ ...board.below, [runId]: rows }).filter(([id]) => active.includes(id));
    refreshSoon(session, save(session, { ...board, below: Object.fromEntries(below) }));
  }),

  refresh.handle((session: Session, id) => {
    const board = findBoard(session, (it) => it.id === id);
    if (!board) return;
    // Edits that piled up during a rate limit would each be out of date, and prolong it.
    if (hasAsideWaiting(session, board.route)) session.timers.set(refresh, nextEditMs(session, board), id);
    else show(session, board);
  }),

  // A board holds its children's names, and the rows of theirs. It is written anew from the records that are left.
  otherSessionErased.handle((session: Session) => {
    for (const board of session.db.get(boards) ?? []) {
      const saved = save(session, { ...board, below: {}, shown: board.shown && { ...board.shown, text: "" } });
      if (!board.isOver) refreshSoon(session, saved);
    }
  }),

  postFailed.handle((session: Session, { post }) => {
    const board = post.aside && findBoard(session, ({ id }) => id === post.editKey);
    if (board) save(session, { ...board, isRefused: true });
  }),
];
