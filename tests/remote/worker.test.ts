// examples/worker, installed and run as its page in the docs says.
import { globSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { connect } from "querywright";
import { beforeAll, expect, test, vi } from "vitest";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { rootDirectory } from "../../scripts/shell.ts";
import { installProject } from "../support/installed.ts";
import { formatQueryReply, startModelServer } from "../support/model.ts";

const CUSTOMERS = { acme: ["Alder Bakery", "Birch Cycles", "Cedar Print"], globex: ["Delta Dental", "Echo Audio"] };
const TENANTS = Object.keys(CUSTOMERS);
const LONG_TIMEOUT = { timeout: 600_000 };
const KEY = "sk-worker-key";

const tokens = {};
let model: Awaited<ReturnType<typeof startModelServer>>;
let project: Awaited<ReturnType<typeof installProject>>;
let url: string;

// A connection that is kept open can be closed by workerd just as it is used again.
const connectWithToken = (token, workerUrl = url) =>
  connect(workerUrl, { headers: { authorization: `Bearer ${token}`, connection: "close" } });
const connectAsTenant = (tenant, workerUrl = url) => connectWithToken(tokens[tenant], workerUrl);
const getTenant = (n) => TENANTS[n % 2];

/**
 * Runs what wrangler would deploy, on wrangler's configuration and local database. The proxy of `wrangler dev` exits
 * when it reuses a connection that has been idle for five seconds, so only one burst of requests can rely on it:
 * https://github.com/cloudflare/workers-sdk/issues/14641
 */
async function startBuiltWorker() {
  await project.run("npm", "run", "deploy", "--", "--dry-run", "--outdir", "dist");
  const { workerOptions } = unstable_getMiniflareWorkerOptions(join(project.directory, "wrangler.toml"));
  const modulesRoot = join(project.directory, "dist");
  const resourcePersistencePath = join(project.directory, ".wrangler/state/v3");
  // Miniflare 5 has no module rules, so each file that wrangler wrote is listed, the entry first.
  const listModules = (type, extension) =>
    globSync(`**/*.${extension}`, { cwd: modulesRoot }).map((file) => ({ type, path: join(modulesRoot, file) }));
  const modules = [
    ...listModules("ESModule", "js"),
    ...listModules("CompiledWasm", "wasm"),
    ...listModules("Text", "sql"),
  ];
  const script = { modules, modulesRoot, modulesRules: undefined };
  return new Miniflare(convertV4MiniflareOptions({ ...workerOptions, ...script, resourcePersistencePath, cf: false }));
}

/** Asks 200 questions concurrently, and checks that each gets its own answer, from its tenant's rows. */
function askAll(selectTenant, workerUrl = url) {
  const ask = async (_, n) => {
    const answer = await connectAsTenant(selectTenant(n), workerUrl).ask(`Question ${n}`);
    expect(answer.rows).toEqual(CUSTOMERS[selectTenant(n)].map((name) => [name, n]));
    expect(answer.trace.question).toBe(`Question ${n}`);
    return answer;
  };
  return Promise.all(Array.from({ length: 200 }, ask));
}

beforeAll(async () => {
  // The query names no tenant, and carries the question's number, so that a mixed-up answer shows.
  model = await startModelServer(({ last }, index) => {
    if (last.endsWith("Slow?")) return { thinking: "Hmm", delayMs: 600_000 };
    if (last.endsWith("Mine?"))
      return formatQueryReply("SELECT name FROM customers WHERE owner_user_id = :user_id ORDER BY 1");
    const query = `SELECT name, ${/\d+$/.exec(last)?.[0]} AS n FROM main.customers ORDER BY name`;
    return { text: formatQueryReply(query), delayMs: (index * 37) % 200 };
  });
  project = await installProject(join(rootDirectory, "examples", "worker"), "--omit=dev");
  const setSecret = (secret) =>
    project.write(
      ".dev.vars",
      `MODEL_API_KEY=${KEY}\nMODEL_BASE_URL=${model.baseUrl}\nTOKEN_SECRET=${secret.repeat(32)}\n`,
    );
  const token = async (...names) => (await project.run("npm", "run", "--silent", "token", "--", ...names)).trim();
  setSecret("x");
  tokens.forged = await token("acme");
  setSecret("s");
  for (const tenant of TENANTS) tokens[tenant] = await token(tenant);
  tokens.ben = await token("acme", "ben");
  await project.run("npm", "run", "seed");
  const worker = await startBuiltWorker();
  url = String(await worker.ready);
  return () => Promise.all([worker.dispose().then(project.remove), model.close()]);
});

test("rejects a request with no valid token", async () => {
  const unsigned = `${btoa('{"alg":"none"}').replaceAll("=", "")}.${tokens.acme.split(".")[1]}.`;
  for (const client of [
    connect(url),
    connectWithToken("nonsense"),
    connectWithToken(tokens.forged),
    connectWithToken(unsigned),
  ])
    await expect(client.ask("Question 0")).rejects.toThrow("HTTP 401");
  expect(model.requests).toHaveLength(0);
});

test(
  "200 concurrent questions from two tenants each get only their own rows, cache and traces",
  LONG_TIMEOUT,
  async () => {
    const first = await askAll(getTenant);
    expect(new Set(first.map(({ trace }) => trace.id)).size).toBe(200);
    expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(Array(200).fill(`Bearer ${KEY}`));
    expect(model.requests.some(({ prompt }) => /password_hash|audit_log|acme|globex/.test(prompt))).toBe(false);

    const repeated = await askAll(getTenant);
    expect(repeated.filter(({ cached }) => !cached)).toEqual([]);
    for (const tenant of TENANTS) {
      const traceTenants = (await connectAsTenant(tenant).traces()).map(({ question }) =>
        getTenant(Number(question.split(" ")[1])),
      );
      expect(traceTenants).toEqual(Array(32).fill(tenant));
    }
    const acmeTraces = await connectAsTenant("acme").traces(1);
    expect(await connectAsTenant("globex").rate(1, { trace: acmeTraces[0].id })).toBe(false);

    const swapped = await askAll((n) => getTenant(n + 1));
    expect(swapped.some(({ cached }) => cached)).toBe(false);
  },
);

test("a typed query sees only the tenant's rows and the visible columns", async () => {
  const acme = connectAsTenant("acme");
  expect((await acme.run("SELECT DISTINCT tenant_id FROM invoices WHERE tenant_id = 'globex' OR 1")).rows).toEqual([
    ["acme"],
  ]);
  expect((await acme.run("SELECT * FROM customers")).columns).not.toContain("password_hash");
  for (const query of [
    "SELECT password_hash FROM customers",
    "SELECT * FROM audit_log",
    "SELECT sql FROM sqlite_master",
    "DELETE FROM invoices",
  ])
    await expect(acme.run(query)).rejects.toMatchObject({ code: "invalid-query" });
});

test("tenants keep their own skills and conversations", async () => {
  await connectAsTenant("acme").skills.save("mine", "Question 1");
  await connectAsTenant("acme").ask("Question 7", { conversation: "shared-id" });
  expect(await connectAsTenant("acme").history("shared-id")).toHaveLength(1);
  expect([await connectAsTenant("globex").skills.list(), await connectAsTenant("globex").history("shared-id")]).toEqual(
    [[], []],
  );
});

test("a tenant's users share a cached query, and each gets their own rows and records", async () => {
  const [ann, ben] = [connectAsTenant("acme"), connectWithToken(tokens.ben)];
  expect((await ann.ask("Mine?", { conversation: "own" })).rows).toEqual([["Alder Bakery"], ["Cedar Print"]]);
  expect([await ben.traces(), await ben.history("own")]).toEqual([[], []]);
  expect(await ben.ask("Mine?")).toMatchObject({ rows: [["Birch Cycles"]], cached: true });
  expect((await ben.run("SELECT count(*) FROM invoice_lines")).rows).toEqual([[12]]);
});

test("a client that disconnects cancels its question", async () => {
  for await (const { stage } of connectAsTenant("acme").stream("Slow?")) if (stage === "thinking") break;
  await vi.waitUntil(() => model.requests.at(-1).aborted, 60_000);
});

test("under `wrangler dev`, 200 concurrent questions each get their own tenant's rows", LONG_TIMEOUT, async () => {
  const dev = await project.serve("npm", "run", "dev", "--", "--port", "0", "--inspector-port", "0");
  expect(await askAll(getTenant, dev.url)).toHaveLength(200);
});
