// The nesting limits prevent overflow of the WebAssembly stack, which the Rust tests only approximate.
import { open } from "querywright";
import { expect, test } from "vitest";

test.each([
  ["SELECT ", "abs(", "1", ")"],
  ["SELECT ", "true IN (SELECT ", "true", ")"],
  ["SELECT ", "NOT ", "true", ""],
  ["SELECT ", "", "1", "::int"],
  ["SELECT ", "", "true", " OR true"],
  ["", "SELECT * FROM (", "SELECT 1", ") t"],
  ["", "", "SELECT 1", " UNION SELECT 1"],
])("%s%s%s%s is checked or rejected at every depth", async (start, opening, middle, closing) => {
  const qw = await open({ dialect: "postgres" });
  const codes = [20, 24, 47, 94, 198, 1998, 9000].map(
    (depth) => qw.check(start + opening.repeat(depth) + middle + closing.repeat(depth)).diagnostics[0]?.code ?? "ok",
  );
  expect([...new Set(codes)]).toEqual(["ok", "too-large"]);
});
