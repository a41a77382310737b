import { once } from "node:events";
import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { ProtocolError, ProtocolErrorCode, Server, type Tool } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { type Flags, parseIntegerFlag } from "../flags.ts";
import { printStderr } from "../output.ts";
import { withInstance } from "../session.ts";
import { getVersion } from "../version.ts";

export async function runCommand(flags: Flags): Promise<number> {
  const allowWrites = flags["allow-writes"] ?? false;
  const allowExecute = flags["allow-execute"] ?? false;
  const maxRows = parseIntegerFlag(flags, "max-rows");
  const needs = { model: "optional", database: "required", writes: allowWrites || allowExecute } as const;

  return withInstance(flags, needs, async (qw) => {
    const tools = new Map(Object.entries(qw.tools({ allowWrites, allowExecute, maxRows })));
    const pendingCalls = new Set<Promise<unknown>>();

    function createServer(): Server {
      const server = new Server({ name: "querywright", version: getVersion() }, { capabilities: { tools: {} } });
      server.setRequestHandler("tools/list", () => ({
        tools: [...tools].map(([name, { description, inputSchema }]) => {
          const writes = name === "execute" || (name === "query" && allowWrites);
          const annotations = { readOnlyHint: !writes, destructiveHint: writes };
          return { name, description, inputSchema: inputSchema as object as Tool["inputSchema"], annotations };
        }),
      }));

      server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal } }) => {
        const tool = tools.get(params.name);
        if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool called ${params.name}.`);
        if (flags.verbose) printStderr(`${params.name} ${JSON.stringify(params.arguments ?? {})}`);
        const call = tool.execute(params.arguments ?? {}, { abortSignal: signal });
        pendingCalls.add(call);
        const result = await call.finally(() => pendingCalls.delete(call));
        return {
          content: [{ type: "text", text: JSON.stringify(result) }],
          structuredContent: result,
          isError: Boolean(result.error),
        };
      });
      return server;
    }

    const ended = once(process.stdin, "end");
    // A client may close stdin after its last request, and still read the responses. The SDK would cancel those calls.
    const input = process.stdin.pipe(new PassThrough(), { end: false });
    serveStdio(createServer, { transport: new StdioServerTransport(input) });
    await ended;
    await setImmediate();
    await Promise.allSettled(pendingCalls);
    return 0;
  });
}
