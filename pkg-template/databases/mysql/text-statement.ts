// A statement for the text protocol. No server-side preparation binds its values, refuses a second statement or shows
// that it has columns, so that is done here. All of it depends on lexing the text as the server does.
import { createNotReadOnlyError, extractSingleStatement, maskNonCode, startsWithKeyword } from "../statements.ts";
import type { Session } from "./session.ts";

/** The server runs the body of `/*!`, and has its own rule for what may follow `--`. */
const AMBIGUOUS_COMMENT = /\/\*M?!|--[^ \t\r\n!-~]/g;
/** INTO bypasses a read-only transaction. A number may directly precede it. */
const WRITE_CLAUSE = /into\s*(@|outfile|dumpfile)|(?<![\w$.\x80-\uffff])(delete|update)(?![\w$\x80-\uffff])/i;

/** The one statement in `query`. Throws unless it is a read or `writes` is set. */
export async function validateTextStatement(session: Session, query: string, writes: boolean): Promise<string> {
  const text = extractSingleStatement("mysql", query);
  const code = maskNonCode("mysql", text);
  if (text.matchAll(AMBIGUOUS_COMMENT).some(({ index }) => code[index] !== "'"))
    throw new RangeError("This connection does not accept an executable comment, or a control character after `--`.");
  if (/\\['"]/.test(query)) {
    const [modes] = await session.selectRows<[string]>("SELECT @@sql_mode LIMIT 1");
    if (/NO_BACKSLASH_ESCAPES|ANSI_QUOTES/.test(String(modes)))
      throw new RangeError("In this `sql_mode`, a backslash before a quote is ambiguous. Pass that text in `params`.");
  }
  const isRead = startsWithKeyword(code, "select|with|values|table|explain|describe|desc|show");
  if (!writes && (!isRead || WRITE_CLAUSE.test(code))) throw createNotReadOnlyError();
  return text;
}
