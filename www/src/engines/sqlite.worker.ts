import { sqlite } from "querywright";
import { type Contents, openSqlite } from "../import/sqlite.ts";
import { serveEngine } from "./serve.ts";

serveEngine(async (contents: Contents) => sqlite(await openSqlite(contents)));
