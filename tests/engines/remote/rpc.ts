// Calls an engine that lives in another runtime, with the adapter beside it there.

const encode = (message) =>
  JSON.stringify(message, function (key, value) {
    const original = this[key];
    if (typeof original === "bigint") return { $bigint: String(original) };
    if (original instanceof Date) return { $date: value };
    if (original instanceof Uint8Array || original instanceof ArrayBuffer)
      return { $bytes: [...new Uint8Array(original)] };
    return typeof original === "number" && !Number.isFinite(original) ? { $number: String(original) } : value;
  });

const decode = (text: string) =>
  JSON.parse(text, (_, value) => {
    if (value?.$bigint) return BigInt(value.$bigint);
    if (value?.$date) return new Date(value.$date);
    if (value?.$bytes) return Uint8Array.from(value.$bytes);
    return value?.$number ? Number(value.$number) : value;
  });

/** The request handler, in the engine's runtime. */
export function createRpcHandler({ database, exec, rows }) {
  const controllers = new Map();
  const getController = (id) => controllers.get(id) ?? controllers.set(id, new AbortController()).get(id);
  const callAdapter = (method) => (text, options, id) =>
    database[method](text, { ...options, signal: getController(id).signal });
  const methods = {
    describe: () => database,
    query: callAdapter("query"),
    write: callAdapter("write"),
    abort: (id) => getController(id).abort(),
    exec: async (script) => void (await exec(script)),
    rows,
  };
  return async (request: Request) => {
    const [method, ...args] = decode(await request.text());
    try {
      return new Response(encode({ result: await methods[method](...args) }));
    } catch ({ name, message, code, errno, sqlState }) {
      return new Response(encode({ error: { name, message, code, errno, sqlState } }));
    }
  };
}

/** The engine that `createRpcHandler` serves at `url`. */
export async function connectRpcEngine(url: string | URL, stop: () => Promise<unknown>) {
  async function call(...message) {
    const { result, error } = decode(await (await fetch(url, { method: "POST", body: encode(message) })).text());
    if (error) throw Object.assign(new Error(), error);
    return result;
  }
  const callAdapter =
    (method) =>
    async (text, { signal, ...options }) => {
      const id = crypto.randomUUID();
      const abort = () => call("abort", id);
      if (signal.aborted) await abort();
      signal.addEventListener("abort", abort);
      return call(method, text, options, id).finally(() => signal.removeEventListener("abort", abort));
    };
  return {
    handle: undefined,
    database: { ...(await call("describe")), query: callAdapter("query"), write: callAdapter("write") },
    exec: (script: string) => call("exec", script),
    rows: (text: string) => call("rows", text),
    stop,
  };
}
