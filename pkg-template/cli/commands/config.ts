import { type Flags, UsageError } from "../flags.ts";
import { printStderr, printStdout } from "../output.ts";
import { readSettings, SETTINGS, settingsPath, validateSetting, writeSettings } from "../settings.ts";

export async function runCommand(flags: Flags): Promise<number> {
  const settings = new Map(Object.entries(await readSettings()));
  const changes = Object.entries(SETTINGS).filter(([, flag]) => flags[flag] !== undefined);
  for (const [name, flag] of changes) {
    const value = flags[flag];
    const errorMessage = value && validateSetting(name, value);
    if (errorMessage) throw new UsageError(`--${flag} ${errorMessage}.`);
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  const saved = Object.fromEntries(settings);
  if (changes.length > 0) writeSettings(saved);
  printStderr(changes.length > 0 ? `Saved to ${settingsPath}` : settingsPath);
  printStdout(`${JSON.stringify(saved, null, 2)}\n`);
  return 0;
}
