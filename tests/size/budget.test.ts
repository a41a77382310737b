import { expect, test } from "vitest";
import { measureBundleSize, PAGES } from "../../bench/bundle-size.ts";

// Each budget is slightly above the current size, so that growth is deliberate. docs/benchmarks.md has the targets.
test.each([
  ["querywright", PAGES.querywright, 915],
  ["querywright/graph", PAGES["querywright/graph"], 405],
  ["querywright/panel", 'import "../pkg/panel/index.js"', 260],
])("%s stays within its budget", async (_, source, kilobytes) => {
  expect(await measureBundleSize(source)).toBeLessThan(kilobytes);
});
