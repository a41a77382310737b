// The package as a user gets it: packed, and installed in a project outside the checkout.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { rootDirectory } from "../../scripts/shell.ts";

/** Disables the tools' telemetry and update checks. */
const OFFLINE_ENV = {
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  DENO_NO_UPDATE_CHECK: "1",
  DO_NOT_TRACK: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_SEND_METRICS: "false",
};

/** An empty project in a temporary directory. Its programs run with its own and the tests' npm tools on the PATH. */
export function createTemporaryProject() {
  const directory = mkdtempSync(join(tmpdir(), "querywright-"));
  const bins = [directory, join(rootDirectory, "tests")].map((parent) => join(parent, "node_modules", ".bin"));
  const inherited = Object.entries(process.env).filter(([name]) => !/^(NODE_ENV|NODE_PATH|VITEST)/.test(name));
  const env = { ...Object.fromEntries(inherited), ...OFFLINE_ENV, PATH: [...bins, process.env.PATH].join(delimiter) };
  const stopCallbacks: (() => Promise<unknown>)[] = [];

  return {
    directory,
    write: (file: string, text: string) => writeFileSync(join(directory, file), text),

    /** Runs `program` and returns its stdout. */
    async run(program: string, ...args: string[]): Promise<string> {
      const { stdout } = await promisify(execFile)(program, args, { cwd: directory, env }).catch((error) => {
        throw new Error(`${error.message}\n${error.stdout}`);
      });
      return stdout;
    },

    /** Starts a server, and returns the first loopback URL that it prints. */
    async serve(program: string, ...args: string[]) {
      const server = spawn(program, args, { cwd: directory, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
      const closed = once(server, "close");
      const stop = async () => {
        if (server.pid && server.exitCode === null && !server.signalCode) process.kill(-server.pid);
        await closed;
      };
      stopCallbacks.push(stop);
      let log = "";
      const url = await new Promise<string>((resolve, reject) => {
        const read = (chunk: Buffer) => {
          log += stripVTControlCharacters(String(chunk));
          const matchedUrl = /(Local: +|Ready on )(http:\/\/(127\.0\.0\.1|localhost):\d+)\D/.exec(log)?.[2];
          if (matchedUrl) resolve(matchedUrl);
        };
        server.stdout.on("data", read);
        server.stderr.on("data", read);
        closed.then(() => reject(new Error(`${program} stopped:\n${log}`)), reject);
      });
      return { url, stop, log: () => log };
    },

    async remove() {
      await Promise.all(stopCallbacks.map((stop) => stop()));
      rmSync(directory, { recursive: true, force: true });
    },
  };
}

export type Project = ReturnType<typeof createTemporaryProject>;

/** Packs the package as it was last built. It packs a copy, since npm would run `prepare` and build it again. */
async function packTarball(destination: string): Promise<string> {
  const copy = createTemporaryProject();
  const { scripts, ...manifest } = JSON.parse(readFileSync(join(rootDirectory, "package.json"), "utf8"));
  const implicitFiles = readdirSync(rootDirectory).filter((name) => /^(README|LICEN[CS]E)/.test(name));
  for (const name of [...manifest.files, ...implicitFiles])
    cpSync(join(rootDirectory, name), join(copy.directory, name), { recursive: true });
  copy.write("package.json", JSON.stringify(manifest));
  const name = await copy.run("npm", "pack", "--silent", "--pack-destination", destination);
  await copy.remove();
  return join(destination, name.trim());
}

/** A copy of the project in `source`, with its dependencies and the packed package installed. */
export async function installProject(source: string, ...npmFlags: string[]) {
  const project = createTemporaryProject();
  const shouldCopy = (path: string) => !["node_modules", ".wrangler", ".dev.vars"].includes(basename(path));
  cpSync(source, project.directory, { recursive: true, filter: shouldCopy });
  const tarball = await packTarball(project.directory);
  await project.run("npm", "pkg", "set", `dependencies.querywright=file:${tarball}`);
  await project.run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", ...npmFlags);
  return { ...project, tarball };
}
