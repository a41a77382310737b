// The overhead of one question, with a mock model and an empty database.
import { createSqlQueryChain } from "@langchain/classic/chains/sql_db";
import { SqlDatabase } from "@langchain/classic/sql_db";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { DataSource } from "typeorm";
import { open, sqlite } from "../pkg/index.node.js";
import { assertBenchmark, type Figure, measureTime } from "./timing.ts";
import { buildDdl, buildQuestion, REPLY } from "./workload.ts";

export async function runBenchmark(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const tableCount of [8, 200]) {
    const source = await new DataSource({ type: "sqljs" }).initialize();
    const db = Object(source.driver).databaseConnection;
    db.exec(buildDdl(tableCount));
    const llm = new FakeListChatModel({ responses: [REPLY] });
    const chain = await createSqlQueryChain({
      llm,
      db: await SqlDatabase.fromDataSourceParams({ appDataSource: source }),
      dialect: "sqlite",
    });
    const qw = await open({ database: sqlite(db), model: async () => REPLY });
    assertBenchmark((await qw.ask("Hm")).status === "answered", "the question is not answered");
    figures.push({
      description: `\`translate\`, ${tableCount} tables, beside LangChain's \`createSqlQueryChain\``,
      measured: await measureTime((callIndex) => qw.translate(buildQuestion(callIndex))),
      baseline: await measureTime((callIndex) => chain.invoke({ question: buildQuestion(callIndex) })),
      unit: "ms",
    });
    if (tableCount > 8) continue;
    const skills = qw.skills;
    await skills.save("pinned", "Above {least}", { query: "SELECT count(*) FROM agent WHERE amount > {least}" });
    const graph = qw.with({ graph: true });
    const scoped = qw.with({ hide: ["agent.region"], scope: { agent: { status: "open" }, address: { $all: true } } });
    for (const [description, work] of Object.entries({
      "`ask`, new question": (callIndex: number) => qw.ask(`New ${buildQuestion(callIndex)}`),
      "`ask`, cached": () => qw.ask("Hm"),
      "`ask`, with 256 remembered examples": (callIndex: number) =>
        qw.ask(buildQuestion(callIndex), { memory: true, cache: false }),
      "A pinned skill": (minAmount: number) => skills.run("pinned", { least: minAmount }),
      "`with`, a tenant's scope": (callIndex: number) =>
        qw.with({ namespace: `t${callIndex}`, scope: { agent: { quantity: callIndex } } }),
      "`run` under `hide` and `scope`": () => scoped.run("SELECT * FROM agent a JOIN address d ON d.id = a.parent_id"),
      "`run`, Cypher on SQL": () => graph.run("MATCH (a:agent)-->(d:address) RETURN d.name, count(a)"),
    })) {
      figures.push({ description, measured: await measureTime(work), unit: "ms" });
    }
  }
  return figures;
}
