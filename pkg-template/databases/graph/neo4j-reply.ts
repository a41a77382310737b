// Reads a response of Neo4j's Query API, up to a size that follows from `maxBytes`.

/** Typed JSON is about this many times as long as the values that it holds. */
const ENCODING_FACTOR = 5;
/** Allowance for the column names, a plan and an error. */
const ENVELOPE_LENGTH = 1 << 20;

/** `text`, a prefix of a response, closed after its last complete row. */
function closeAfterLastRow(text: string): string {
  const opening = /"values"\s*:\s*\[/.exec(text);
  if (!opening) return text;
  let end = opening.index + opening[0].length;
  let isInString = false;
  for (let index = end, depth = 0; index < text.length && depth >= 0; index++) {
    const character = text[index];
    if (character === "\\") index++;
    else if (character === '"') isInString = !isInString;
    else if (!isInString && character === "[") depth++;
    else if (!isInString && character === "]" && --depth === 0) end = index + 1;
  }
  return `${text.slice(0, end)}]}}`;
}

/** `reply` is null where the body is not JSON. With `truncated`, it has only the rows that arrived before the limit. */
export async function readReply<Reply>(
  response: Response,
  maxBytes: number,
): Promise<{ reply: Reply | null; truncated: boolean }> {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  let truncated = false;
  try {
    while (reader && !truncated) {
      const { done, value } = await reader.read();
      if (done) break;
      text += decoder.decode(value, { stream: true });
      truncated = text.length > maxBytes * ENCODING_FACTOR + ENVELOPE_LENGTH;
    }
    if (truncated) await reader?.cancel();
    return { reply: JSON.parse(truncated ? closeAfterLastRow(text) : text), truncated };
  } catch {
    return { reply: null, truncated };
  }
}
