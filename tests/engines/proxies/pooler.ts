// A MySQL proxy with the limits that Hyperdrive documents: it rejects prepared statements, and keeps a session's state
// only during a transaction. Its handshake has a connection id that is not the server's.
import { once } from "node:events";
import { connect, createServer } from "node:net";

const [COM_QUERY, COM_STMT_PREPARE, COM_RESET_CONNECTION] = [0x03, 0x16, 0x1f];
const PREPARE_ERROR = "\xff\x51\x04#HY000Hyperdrive does not currently support MySQL COM_STMT_PREPARE messages";

const createPacket = (sequence: number, payload: Buffer) =>
  Buffer.concat([Buffer.of(payload.length, 0, 0, sequence), payload]);

export async function startMysqlPooler({ host, port }) {
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host, port, noDelay: true });
    let [isHandshake, inTransaction] = [true, false];
    let pendingCommand: Buffer | undefined;
    client.on("data", (chunk: Buffer) => {
      const command = chunk[3] === 0 ? chunk[4] : undefined;
      if (command === COM_STMT_PREPARE) return client.write(createPacket(1, Buffer.from(PREPARE_ERROR, "latin1")));
      const resetsSession = command === COM_QUERY && !inTransaction;
      const text = chunk.toString("latin1", 5);
      if (/^\W*(BEGIN|START TRANSACTION)/.test(text)) inTransaction = true;
      if (/^\W*(COMMIT|ROLLBACK)$/.test(text)) inTransaction = false;
      if (resetsSession) pendingCommand = chunk;
      upstream.write(resetsSession ? createPacket(0, Buffer.of(COM_RESET_CONNECTION)) : chunk);
    });
    upstream.on("data", (chunk: Buffer) => {
      if (isHandshake) chunk.writeUInt32LE(1_000_000, chunk.indexOf(0, 5) + 1);
      if (pendingCommand) upstream.write(pendingCommand);
      else client.write(chunk);
      [isHandshake, pendingCommand] = [false, undefined];
    });
    client.on("error", () => {}).on("close", () => upstream.destroy());
    upstream.on("error", () => {}).on("close", () => client.destroy());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, close: () => server.close() };
}
