// Groups the stored traces into conversations.
import type { Turn } from "../index.ts";
import type { Source } from "../thread/types.ts";

export interface HistoryEntry {
  /** Absent for a question that has no stored turn. */
  conversation?: string;
  /** Oldest first, and never empty. */
  turns: Turn[];
  lastUsedAt: string;
  hasFailed: boolean;
}

/** Newest first. Of conversations with the same questions and queries, only the newest is listed. */
export async function listConversations(source: Source): Promise<HistoryEntry[]> {
  // A trace of `run` may have no question, and one stored by 0.1.0 names its conversation only in `followsIn`.
  const traces = (await source.traces()).map((trace) => ({
    ...trace,
    conversation: trace.conversation ?? trace.followsIn,
  }));
  const ids = new Set(traces.flatMap(({ conversation }) => conversation ?? []));
  const turnsById = new Map(await Promise.all([...ids].map(async (id) => [id, await source.history(id)] as const)));
  const storedQuestions = new Set([...turnsById.values()].flat().map(({ question }) => question));

  const entries = new Map<string, HistoryEntry>();
  for (const { conversation, question, skill, startedAt, status } of traces) {
    const turns = (conversation !== undefined && turnsById.get(conversation)) || [];
    if (turns.length === 0 && (!question || storedQuestions.has(question))) continue;
    const entry =
      turns.length > 0
        ? { conversation, turns, hasFailed: false }
        : { turns: [{ question, skill, explanation: "", at: startedAt }], hasFailed: status === "failed" };
    const key = JSON.stringify(entry.turns.map((turn: Turn) => [turn.question, turn.query]));
    if (!entries.has(key)) entries.set(key, { ...entry, lastUsedAt: startedAt });
  }
  return [...entries.values()];
}
