// The databases that the playground can show. Each starts its engine when it is first chosen.
import { FileSpreadsheet, type IconNode, ShoppingBag, Waypoints } from "lucide";
import type { Options } from "querywright";
import { buildShopSql, shopDefinitions } from "../../samples/shop.ts";
import type { WorkerDatabase } from "./engines/in-worker.ts";
import { createLadybugDatabase } from "./engines/ladybug.ts";
import { createSqliteDatabase } from "./engines/sqlite.ts";
import { createCompanyCypher } from "./sample-graph.ts";
import type { SavedImport } from "./saved-imports.ts";

export interface Dataset {
  title: string;
  /** The dataset's name for use inside a sentence. */
  subject: string;
  description: string;
  icon: IconNode;
  /** Key prefix that isolates this dataset's history, cache and skills. */
  namespace: string;
  suggestions: string[];
  definitions?: Pick<Options, "views" | "metrics">;
  /** The import that produced this dataset, unless it is a sample. */
  imported?: SavedImport;
  start(): WorkerDatabase;
}

export const sampleDatasets: Dataset[] = [
  {
    title: "Coffee shop",
    subject: "the coffee shop",
    description: "Sample · SQLite",
    icon: ShoppingBag,
    namespace: "shop",
    definitions: shopDefinitions,
    suggestions: [
      "Which five customers spent the most last month?",
      "How has revenue changed month by month?",
      "What is the average order value in each country?",
      "Which products have the worst reviews?",
    ],
    start: () => createSqliteDatabase(buildShopSql()),
  },
  {
    title: "Company graph",
    subject: "the company",
    description: "Sample · Ladybug",
    icon: Waypoints,
    namespace: "company",
    suggestions: [
      "Show who works on which project",
      "Show the chain of reporting from Hana Ito to the top",
      "Which projects depend on Keystone, directly or not?",
      "Which skills are the most common?",
    ],
    start: () => createLadybugDatabase(createCompanyCypher()),
  },
];

export function createUserDataset(imported: SavedImport): Dataset {
  const { files, database } = imported;
  const names = files.map(({ name }) => name).sort();
  return {
    title: names.join(", "),
    subject: names.join(", "),
    description: "Yours · stays in this browser",
    icon: FileSpreadsheet,
    namespace: `files:${names.join("/").slice(0, 100)}`,
    suggestions: [],
    imported,
    start: () => createSqliteDatabase(database),
  };
}
