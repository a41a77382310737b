// The playground, on Vite's development server.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Endpoint } from "../../pkg-template/cli/endpoint.ts";
import { installNpmPackages, rootDirectory } from "../shell.ts";
import { createModelProxy } from "./proxy.ts";

/** What is used here of Vite, which only www/ installs. */
interface DevServer {
  middlewares: { use(middleware: ReturnType<typeof createModelProxy>): void };
  resolvedUrls: { local: string[] };
  listen(): Promise<unknown>;
}

export async function servePlayground(findModel: () => Promise<Endpoint>): Promise<void> {
  const www = join(rootDirectory, "www");
  installNpmPackages("www");
  const vite: { createServer(config: object): Promise<DevServer> } = await import(
    pathToFileURL(createRequire(join(www, "package.json")).resolve("vite")).href
  );
  const endpoint = findModel();
  endpoint.then(
    ({ model }) => console.log(`The model is ${model}.`),
    (error: Error) => console.error(`${error.message}\nThe playground has no model until you pick one in the page.`),
  );
  const configureServer = ({ middlewares }: DevServer) => void middlewares.use(createModelProxy(endpoint));
  const server = await vite.createServer({
    root: www,
    clearScreen: false,
    server: { host: "127.0.0.1", cors: false, ...(process.env.PORT && { port: Number(process.env.PORT) }) },
    plugins: [{ name: "model-proxy", configureServer }],
  });
  await server.listen();
  console.log(`The playground is at ${server.resolvedUrls.local[0]}`);
}
