// A scripted Bolt 5.0 server for the real neo4j-driver to talk to: https://neo4j.com/docs/bolt/current/bolt/message/
import { once } from "node:events";
import { createRequire } from "node:module";
import { createServer, type Socket } from "node:net";

const require = createRequire(import.meta.url);
const { Packer, Unpacker } = require("neo4j-driver-bolt-connection/lib/packstream/packstream-v1.js");
const { Structure } = require("neo4j-driver-bolt-connection/lib/packstream/structure.js");
const { Chunker, Dechunker } = require("neo4j-driver-bolt-connection/lib/channel/chunking.js");
const ChannelBuffer = require("neo4j-driver-bolt-connection/lib/channel/channel-buf.js").default;

const [HELLO, GOODBYE, RESET, RUN, DISCARD, PULL] = [0x01, 0x02, 0x0f, 0x10, 0x2f, 0x3f];
const [SUCCESS, RECORD, IGNORED, FAILURE] = [0x70, 0x71, 0x7e, 0x7f];

/** A PackStream structure, by the letter that is its tag. */
export const createStructure = (tag: string, ...fields: unknown[]) => new Structure(tag.charCodeAt(0), fields);

export interface BoltReply {
  fields?: string[];
  rows?: Iterable<unknown[]>;
  summary?: object;
  failure?: { code: string; message: string };
  /** Sends no row until the query is reset. */
  hangs?: boolean;
}

export async function startBoltServer() {
  const seen = { runs: [], rowsSent: 0, resets: 0 };
  const sockets: Socket[] = [];

  function handleConnection(socket: Socket) {
    const chunker = new Chunker({ write: (bytes) => socket.write(Buffer.from(bytes._buffer)) });
    const send = (tag: number, ...fields: unknown[]) => {
      new Packer(chunker).packable(new Structure(tag, fields))();
      chunker.messageBoundary();
      chunker.flush();
    };
    let [reply, rows, isHung]: [BoltReply, Iterator<unknown[]>, boolean] = [{}, [].values(), false];

    function pull(count: bigint) {
      for (let sent = 0n; sent !== count; sent++) {
        const row = rows.next();
        if (row.done) return send(SUCCESS, { type: "r", ...reply.summary });
        seen.rowsSent++;
        send(RECORD, row.value);
      }
      send(SUCCESS, { has_more: true });
    }

    const dechunker = new Dechunker();
    dechunker.onmessage = (bytes) => {
      const { signature, fields } = new Unpacker(false, true).unpack(bytes);
      if (signature === HELLO) send(SUCCESS, { server: "Neo4j/5.26.0", connection_id: "bolt-1" });
      else if (signature === GOODBYE) socket.end();
      else if (signature === RESET) {
        if (isHung) send(FAILURE, { code: "Neo.ClientError.Transaction.Terminated", message: "Terminated" });
        seen.resets += Number(isHung);
        [reply, isHung] = [{}, false];
        send(SUCCESS, {});
      } else if (reply.failure) send(IGNORED);
      else if (signature === RUN) {
        seen.runs.push({ text: fields[0], params: fields[1], ...fields[2] });
        reply = mock.script(fields[0]);
        rows = (reply.rows ?? [])[Symbol.iterator]();
        if (reply.failure) send(FAILURE, reply.failure);
        else send(SUCCESS, { fields: reply.fields ?? [] });
      } else if (signature === PULL && reply.hangs) isHung = true;
      else if (signature === PULL) pull(fields[0].n);
      else send(SUCCESS, signature === DISCARD ? { type: "r", ...reply.summary } : {});
    };
    sockets.push(socket.on("error", () => {}));
    socket.once("data", () => {
      socket.write(Uint8Array.of(0, 0, 0, 5));
      socket.on("data", (bytes) => dechunker.write(new ChannelBuffer(bytes)));
    });
  }

  const server = createServer({ noDelay: true }, handleConnection).listen(0, "127.0.0.1");
  await once(server, "listening");
  const mock = {
    url: `bolt://127.0.0.1:${server.address().port}`,
    seen,
    script: (_text: string): BoltReply => ({}),
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
  return mock;
}
