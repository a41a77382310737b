// Starts database servers on loopback, each with a data directory of its own, and installs those that are missing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, cpSync, existsSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cacheDirectory, findOnPath, readProgramOutput, runProgram } from "../../scripts/shell.ts";
import { findFreePort } from "../../scripts/start/port.ts";
import { installAptPackages, installCondaEnvironment } from "../../scripts/tools.ts";

const HOST = "127.0.0.1";
const NOBODY_UID = 65534;
const isRoot = process.getuid?.() === 0;

/** Runs a server until `stop`, or until this process ends. */
async function spawnServer(program: string, args: string[], dataDirectory: string, ready: RegExp, signal, user = {}) {
  const server = spawn(program, args, { cwd: dataDirectory, stdio: ["ignore", "ignore", "pipe"], ...user });
  const kill = () => server.kill(signal);
  process.once("exit", kill);
  await new Promise<void>((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-4000);
      if (ready.test(log)) resolve();
    });
    server.once("error", reject).once("exit", () => reject(new Error(`${program} did not start:\n${log}`)));
  });
  return async () => {
    process.off("exit", kill);
    if (kill()) await once(server, "exit");
    rmSync(dataDirectory, { recursive: true, force: true });
  };
}

function findDebianPostgres(): string | undefined {
  const versions = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : [];
  return versions.map((version) => `/usr/lib/postgresql/${version}/bin`).find((bin) => existsSync(join(bin, "initdb")));
}

/** The directory of PostgreSQL's programs. */
export function getPostgresBinDirectory(): string {
  const installed = findDebianPostgres() ?? (findOnPath("initdb") && join(findOnPath("initdb") as string, ".."));
  // PostgreSQL will not run as root, and no other user can reach root's cache.
  const bin =
    installed ??
    (installAptPackages(["postgresql"]) ? findDebianPostgres() : installCondaEnvironment("postgres", ["postgresql"]));
  if (!bin) throw new Error("PostgreSQL was not found. Install it, or micromamba, and retry.");
  return bin;
}

/** `options` suit pg and postgres.js alike. */
export async function startPostgresServer() {
  const bin = getPostgresBinDirectory();
  const dataDirectory = mkdtempSync(join(tmpdir(), "postgres-"));
  const user = isRoot ? { uid: NOBODY_UID, gid: NOBODY_UID } : {};
  if (isRoot) chownSync(dataDirectory, NOBODY_UID, NOBODY_UID);
  const setUp = ["-D", dataDirectory, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  runProgram(join(bin, "initdb"), setUp, { cwd: dataDirectory, stdio: ["ignore", "ignore", 2], ...user });
  const port = await findFreePort();
  const args = ["-D", dataDirectory, "-h", HOST, "-p", `${port}`, "-k", "", "-F", "-c", "TimeZone=UTC"];
  const stop = await spawnServer(join(bin, "postgres"), args, dataDirectory, /ready to accept/, "SIGQUIT", user);
  const options = { host: HOST, port, user: "postgres", database: "postgres" };
  return { options, url: `postgres://postgres@${HOST}:${port}/postgres`, stop };
}

const findSystemProgram = (name: string) => findOnPath(name) ?? [`/usr/sbin/${name}`].find(existsSync);

/** The server program of MySQL or of MariaDB, where this machine has it or can install it. */
export function findMysqlProgram(kind: "mysql" | "mariadb"): string | undefined {
  if (kind === "mariadb") {
    const find = () => findOnPath("my_print_defaults") && findSystemProgram("mariadbd");
    return find() ?? (installAptPackages(["mariadb-server-core", "mariadb-client-core"]) ? find() : undefined);
  }
  const installed = findSystemProgram("mysqld");
  if (installed && !readProgramOutput(installed, ["--version"])?.includes("MariaDB")) return installed;
  const bin = installCondaEnvironment("mysql", ["mysql-server", "mysql-client"]);
  return bin && join(bin, "mysqld");
}

/** Setting up a data directory is slow, so it is done once and copied. */
function getMysqlDataTemplate(kind: string, program: string, common: string[]): string {
  const version = /\d+\.\d+\.\d+/.exec(readProgramOutput(program, ["--version"]) ?? "")?.[0];
  const template = join(cacheDirectory, `${kind}-${version}-data`);
  if (existsSync(template)) return template;
  runProgram("mkdir", ["-p", cacheDirectory]);
  const draft = mkdtempSync(`${template}-`);
  const quiet = { stdio: "ignore" } as const;
  if (kind === "mysql") runProgram(program, [...common, "--initialize-insecure", `--datadir=${draft}`], quiet);
  else
    runProgram(
      "mariadb-install-db",
      [...common, "--auth-root-authentication-method=normal", `--datadir=${draft}`],
      quiet,
    );
  if (existsSync(template)) rmSync(draft, { recursive: true });
  else renameSync(draft, template);
  return template;
}

/** The server has one empty database, `test`. `options` suit mysql2. */
export async function startMysqlServer(kind: "mysql" | "mariadb" = "mysql") {
  const program = findMysqlProgram(kind);
  if (!program) throw new Error(`No ${kind} server was found. Install one, or micromamba, and retry.`);
  const log = kind === "mysql" ? "--innodb-redo-log-capacity=8M" : "--innodb-log-file-size=8M";
  const common = ["--no-defaults", log, ...(isRoot ? ["--user=root"] : [])];
  const dataDirectory = mkdtempSync(join(tmpdir(), `${kind}-`));
  cpSync(getMysqlDataTemplate(kind, program, common), dataDirectory, { recursive: true });
  chmodSync(dataDirectory, 0o700);
  const port = await findFreePort();
  const args = [
    ...common,
    ...[
      `--datadir=${dataDirectory}`,
      // MariaDB deletes temporary tables at startup, also those of another server in the same directory.
      ...(kind === "mysql" ? [] : [`--tmpdir=${dataDirectory}`]),
      `--bind-address=${HOST}`,
      `--port=${port}`,
      "--socket=socket",
      "--loose-mysqlx=0",
    ],
    ...["--skip-log-bin", "--performance-schema=0", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0"],
    ...["--character-set-server=utf8mb4", "--default-time-zone=+00:00", `--secure-file-priv=${dataDirectory}`],
  ];
  const stop = await spawnServer(program, args, dataDirectory, /ready for connections/, "SIGKILL");
  const options = { host: HOST, port, user: "root", database: "test" };
  const { createConnection } = await import("mysql2/promise");
  const first = await createConnection({ ...options, database: undefined });
  await first.query("CREATE DATABASE IF NOT EXISTS test");
  await first.end();
  return { options, url: `mysql://root@${HOST}:${port}/test`, stop };
}

/** Of the two MySQL servers, a machine may be able to install only one. The other's tests are then skipped. */
export function isUnavailable(engine: string): boolean {
  const [own, other] = engine.startsWith("mariadb") ? (["mariadb", "mysql"] as const) : (["mysql", "mariadb"] as const);
  return engine.includes(own) && !findMysqlProgram(own) && findMysqlProgram(other) !== undefined;
}
