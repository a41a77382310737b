import { d1, handler, open, openai } from "querywright";
import schema from "../migrations/0001_schema.sql";
import { createStore, TenantRecords } from "./records.ts";
import { verifyToken } from "./token.ts";

export { TenantRecords };

interface Env {
  DB: Parameters<typeof d1>[0];
  RECORDS: { getByName(name: string): TenantRecords };
  MODEL: string;
  MODEL_BASE_URL: string;
  ALLOWED_ORIGINS: string;
  MODEL_API_KEY?: string;
  TOKEN_SECRET?: string;
}

// With `schema` set, `open` does no I/O, so it runs once at Worker startup rather than per request.
const shared = await open({
  dialect: "sqlite",
  schema,
  notes: "Subscription billing. Amounts are in US dollars.",
  hide: ["customers.password_hash"],
  // With the limits on traces, skills and the cache, these bound what each user can store.
  maxTurns: 50,
  maxConversations: 20,
  onTrace: ({ status, metadata, usage }) => console.log({ status, ...metadata, tokens: usage.input + usage.output }),
});

export default {
  fetch(request: Request, env: Env): Promise<Response> {
    async function createRequestInstance() {
      const claims = await verifyToken(request, env.TOKEN_SECRET);
      if (!claims) return new Response("Sign in again.", { status: 401, headers: { "www-authenticate": "Bearer" } });
      const { tenant, userId } = claims;
      return shared.with({
        database: d1(env.DB),
        model: openai({ model: env.MODEL, baseUrl: env.MODEL_BASE_URL, apiKey: env.MODEL_API_KEY }),
        store: createStore(env.RECORDS.getByName(tenant)),
        // A tenant's users share its cache. Each has their own traces, conversations and skills.
        namespace: tenant,
        user: { id: userId },
        metadata: { tenant, userId },
        // `*` covers each table with a tenant_id, and an invoice line is in scope if its invoice is.
        // Every tenant sees all plans. A table that is not listed, such as audit_log, is hidden.
        scope: { "*": { tenant_id: tenant }, invoice_lines: { $via: "invoice_id" }, plans: {} },
      });
    }
    return handler(createRequestInstance, { origins: env.ALLOWED_ORIGINS.split(",").map((origin) => origin.trim()) })(
      request,
    );
  },
};
