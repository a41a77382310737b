// Reduces the compressed size of a release wasm, without changing what it computes.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import binaryen from "binaryen";
import { rootDirectory } from "../shell.ts";
import { getLockedVersion } from "../tools.ts";
import { StaticData } from "./static-data.ts";

// Binaryen's type declarations misplace this member.
const { setBody } = (binaryen as unknown as Pick<binaryen.Module, "Function">).Function;

/** Replaces the bodies of functions whose result is never used, so that their callees become dead code. */
interface StubRule {
  /** Matches demangled function names. */
  pattern: RegExp;
  /** `trap` is for code that cannot run or that ends in a trap. `write-nothing` is for a `fmt` that returns `Ok(())`. */
  body: "trap" | "write-nothing";
}

/** With no panic hook, a panic on wasm32-unknown-unknown traps without formatting its message. */
const PANIC_RULES: StubRule[] = [
  { pattern: /^core::panicking::/, body: "trap" },
  { pattern: /^core::(option|result)::(unwrap|expect)_failed$/, body: "trap" },
  { pattern: /^core::(str::slice_error_fail|slice::index::slice_index_fail)/, body: "trap" },
];

/** A float takes this path only under a format with a precision, such as `{:.2}`. */
const PRECISION_RULES: StubRule[] = [
  { pattern: /^core::fmt::float::float_to_decimal_common_exact::<f64>$/, body: "trap" },
];

/** The release of sqlparser whose parser/ and dialect/ were read for SQLPARSER_RULES. */
const AUDITED_SQLPARSER_VERSION = "0.64.0";

const SQLPARSER_RULES: StubRule[] = [
  // The parser calls `span()` only for Oracle's `(+)`, which Grammar does not enable, and in branches that
  // `is_all_ident` or a preceding `matches!` excludes.
  { pattern: /^<sqlparser::ast::\S+ as sqlparser::ast::spans::Spanned>::span$/, body: "trap" },
  // Under `parse_query`, the parser prints a node only into an error message. src/syntax/sql reads a message's column
  // and the text between "Expected: " and ", found", which hold only literals, keywords and tokens.
  { pattern: /^<&*sqlparser::ast::.+ as core::fmt::Display>::fmt$/, body: "write-nothing" },
  // Those keywords are printed with `Debug`.
  { pattern: /^<sqlparser::keywords::Keyword as core::fmt::Display>::fmt$/, body: "write-nothing" },
  // These start only at a keyword that src/syntax/sql/annotate.rs never passes, or in a dialect that is not Grammar.
  { pattern: /^<sqlparser::parser::Parser>::parse_(insert|update|delete|merge)$/, body: "trap" },
  { pattern: /^core::ptr::drop_glue::<sqlparser::ast::Statement>$/, body: "trap" },
  {
    pattern: /^<sqlparser::parser::Parser>::parse_((repetition_)?pattern|ceil_floor_expr|struct_field_def)$/,
    body: "trap",
  },
  { pattern: /^<sqlparser::parser::Parser>::parse_unquoted_hyphenated_identifier$/, body: "trap" },
  {
    pattern: /^<sqlparser::parser::Parser>::parse_comma_separated::<\S+(InterpolateExpr|::Assignment), /,
    body: "trap",
  },
  // Grammar parses every type itself.
  { pattern: /^<sqlparser::parser::Parser>::parse_(enum_values|exact_number_optional_precision_scale)$/, body: "trap" },
];

/**
 * LLVM merges identical functions under one of their names, so a short function with a sqlparser name may also be
 * another type's. A stub replaces only a body with at least this many lines of WebAssembly text, about 200 bytes.
 */
const MIN_UNIQUE_BODY_LINES = 150;

function isInSource(pattern: RegExp): boolean {
  return globSync(join(rootDirectory, "src/**/*.rs")).some((file) => pattern.test(readFileSync(file, "utf8")));
}

function applyStubRules(module: binaryen.Module, rules: StubRule[], minBodyLines: number): void {
  const functions = Array.from({ length: module.getNumFunctions() }, (_, index) => {
    const reference = module.getFunctionByIndex(index);
    const { name, results, body } = binaryen.getFunctionInfo(reference);
    // Binaryen escapes punctuation as `\20`, and a name that is not unique gets a suffix such as `_12` or `.12`.
    const unescaped = name.replace(/\\([0-9a-f]{2})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    return { reference, results, originalBody: body, name: unescaped.replace(/\[[0-9a-f]+\]|[_.]\d+$/g, "") };
  });
  for (const { pattern, body } of rules) {
    const matches = functions
      .filter(({ name }) => pattern.test(name))
      .filter(({ originalBody }) => binaryen.emitText(originalBody).split("\n").length >= minBodyLines);
    if (matches.length === 0) throw new Error(`No wasm function matches ${pattern}. Update scripts/build/optimize.ts.`);
    for (const { reference, results } of matches) {
      const createOk = () => (results === binaryen.none ? module.nop() : module.i32.const(0));
      setBody(reference, body === "trap" ? module.unreachable() : createOk());
    }
  }
}

/** Sorting by name puts similar functions next to each other, which compresses better, so it precedes stripping. */
const PASSES = [
  "remove-unused-module-elements",
  "dae",
  "vacuum",
  "reorder-locals",
  "duplicate-function-elimination",
  "reorder-functions-by-name",
  "strip-producers",
  "strip-target-features",
];

/** These may fold an offset into an address, so they follow the analysis of static data. */
const PEEPHOLE_PASSES = [
  "precompute",
  "optimize-instructions",
  "remove-unused-names",
  "remove-unused-brs",
  "merge-blocks",
  "code-folding",
  "rse",
  "vacuum",
  "coalesce-locals",
  "reorder-locals",
  "duplicate-function-elimination",
];

/** Returns `wasm` optimised and without its name section. `features` are the cargo features that it was built with. */
export function optimizeWasm(wasm: Uint8Array, features: string[]): Uint8Array {
  const hasSqlparser = features.includes("sql");
  if (hasSqlparser && getLockedVersion("sqlparser") !== AUDITED_SQLPARSER_VERSION) {
    throw new Error(`SQLPARSER_RULES were audited for sqlparser ${AUDITED_SQLPARSER_VERSION}. Audit the new version.`);
  }
  // The module's target_features section enables the features that rustc used, and no others.
  const module = binaryen.readBinary(wasm);
  try {
    const staticData = new StaticData(module);
    const printsPanics = isInSource(/set_hook\(/);
    if (!printsPanics) applyStubRules(module, PANIC_RULES, 0);
    if (!isInSource(/\{\w*:[^{}"\s]*\.[\w*$]+\??\}/)) applyStubRules(module, PRECISION_RULES, 0);
    if (hasSqlparser) applyStubRules(module, SQLPARSER_RULES, MIN_UNIQUE_BODY_LINES);
    binaryen.setDebugInfo(false);
    module.runPasses(PASSES);
    if (!printsPanics) staticData.clearPanicLocations();
    staticData.clearUnreferencedObjects();
    staticData.writeAsOneSegment();
    binaryen.setOptimizeLevel(2);
    binaryen.setShrinkLevel(2);
    module.runPasses(PEEPHOLE_PASSES);
    const optimized = module.emitBinary();
    if (!WebAssembly.validate(optimized)) throw new Error("The optimised wasm is invalid.");
    return optimized;
  } finally {
    module.dispose();
  }
}
