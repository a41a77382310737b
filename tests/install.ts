// Installs what several test files share, one thing at a time, so that no two of them race to do it.
import { installChromium } from "../scripts/tools.ts";
import { engines } from "./engines/index.ts";
import { isUnavailable } from "./engines/servers.ts";
import { startFalkordb, startLadybug } from "./graphs/engines.ts";

installChromium();
const servers = (["pg", "mysql", "mariadb"] as const).filter((name) => !isUnavailable(name));
for (const start of [...servers.map((name) => engines[name].start), startLadybug, startFalkordb])
  await (await start()).stop();
