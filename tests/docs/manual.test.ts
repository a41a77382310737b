import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as querywright from "querywright";
import { expect, onTestFinished, test } from "vitest";
import { rootDirectory } from "../../scripts/shell.ts";

const pages = ["README.md", ...readdirSync(join(rootDirectory, "docs")).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, text: readFileSync(join(rootDirectory, path), "utf8") }));

const extractCodeBlocks = (text, language) =>
  Array.from(text.matchAll(new RegExp(`^\`\`\`(?:${language})\n([^]*?)^\`\`\`$`, "gm")), (match) => match[1]);

test("every code sample type-checks against the built package", () => {
  const directory = mkdtempSync(join(import.meta.dirname, "samples-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const samples = pages.flatMap(({ path, text }) => {
    const scripts = extractCodeBlocks(text, "html").flatMap(
      (html) => /<script type="module">(.*)<\/script>/s.exec(html)?.[1] ?? [],
    );
    // Inline scripts are JavaScript, so their `querySelector` calls get a non-null assertion.
    const codes = [
      ...extractCodeBlocks(text, "ts|js"),
      ...scripts.map((script) => script.replace(/querySelector\(.*?\)/g, "$&!")),
    ];
    return codes.map((code, index) => ({ name: `${path.replace(/\W/g, "-")}-${index}.ts`, code }));
  });
  for (const { name, code } of samples) {
    const implicitImports = Object.keys(querywright).filter(
      (name) => new RegExp(`(?<![.\\w])${name}\\(`).test(code) && !new RegExp(`import .*\\b${name}\\b`).test(code),
    );
    writeFileSync(
      join(directory, name),
      `${code}\nimport { ${implicitImports} } from "querywright";\nimport "querywright/panel";`,
    );
  }
  const getTypePaths = (file) => [join(rootDirectory, "pkg/types", file)];
  const paths = {
    querywright: getTypePaths("index.d.ts"),
    "querywright/graph": getTypePaths("index.d.ts"),
    "querywright/react": getTypePaths("react/index.d.ts"),
    "querywright/panel": getTypePaths("panel/index.d.ts"),
  };
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: "es2023",
    module: "preserve",
    types: [],
    paths,
  };
  writeFileSync(join(directory, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["*.ts", "../*.d.ts"] }));
  const { stdout, status } = spawnSync(
    process.execPath,
    [join(rootDirectory, "node_modules/typescript/bin/tsc"), "-p", directory],
    { encoding: "utf8" },
  );
  expect(samples.length).toBeGreaterThan(15);
  expect([stdout, status]).toEqual(["", 0]);
});

test("every internal link resolves", () => {
  const extractAnchors = (text) =>
    Array.from(text.matchAll(/^#+ (.*)$/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap(({ path, text }) =>
    Array.from(text.matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([\w-]+))?\)/g))
      .filter(([, file, anchor]) => {
        const target = join(rootDirectory, file ? join(dirname(path), file) : path);
        return !existsSync(target) || (anchor && !extractAnchors(readFileSync(target, "utf8")).includes(anchor));
      })
      .map(([link]) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the list of diagnostic codes is complete", () => {
  const types = readFileSync(join(rootDirectory, "pkg/types/generated/core.d.ts"), "utf8");
  const union = /type DiagnosticCode = (.*);/.exec(types)[1];
  const { text } = pages.find(({ path }) => path === "docs/diagnostics.md");
  const firstCells = text.match(/^\| `[^|]*/gm).join();
  expect(new Set(firstCells.match(/(?<=`)[a-z-]+(?=`)/g))).toEqual(new Set(union.match(/[a-z-]+/g)));
});
