import { memory, open } from "querywright";
import { expect, test } from "vitest";
import records from "./format-1.json";

test("records of format version 1 load without data loss", async () => {
  const store = memory();
  for (const [key, value] of Object.entries(records)) await store.put(key, value);
  const qw = await open({ dialect: "sqlite", store, namespace: "garden" });
  const [example, timestamp] = [
    { question: "Which plants are there?", query: "SELECT name FROM plants" },
    "2027-01-02T00:00:00.000Z",
  ];
  const skill = {
    name: "named",
    question: "Is there {name}?",
    query: "SELECT 1 FROM plants WHERE name = {name}",
    createdAt: timestamp,
  };
  expect(await qw.skills.get("named")).toEqual(skill);
  expect(await qw.export()).toEqual({ version: 1, skills: [skill], examples: [example] });
  expect(await qw.history("c")).toEqual([{ ...example, explanation: "Lists the plants.", at: timestamp }]);
  expect(await qw.traces()).toMatchObject([
    { ...example, startedAt: timestamp, rating: 5, comment: "Good", tables: ["plants"] },
  ]);
});
