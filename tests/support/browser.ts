import { chromium as playwright } from "playwright-core";
import { installChromium } from "../../scripts/tools.ts";

/** Disables Chromium's background requests, which hang without network access. */
const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function launchChromium() {
  return playwright.launch({ executablePath: installChromium(), args: OFFLINE_FLAGS });
}

/** Launches a browser that persists its storage in the `profile` directory, optionally with an unpacked `extension`. */
export function launchProfile(profile: string, { extension }: { extension?: string } = {}) {
  const extensionFlags = extension ? [`--disable-extensions-except=${extension}`, `--load-extension=${extension}`] : [];
  return playwright.launchPersistentContext(profile, {
    executablePath: installChromium(),
    args: [...OFFLINE_FLAGS, ...extensionFlags],
    ignoreDefaultArgs: extension ? ["--disable-extensions"] : [],
  });
}
