// Wrangler imports a .sql file as its text.
declare module "*.sql" {
  const text: string;
  export default text;
}

// The part of the runtime's module that this Worker uses. `wrangler types` generates all of it.
declare module "cloudflare:workers" {
  export class DurableObject {
    protected ctx: { storage: Parameters<typeof import("querywright").durableStorage>[0] };
  }
}
