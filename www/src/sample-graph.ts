// A fictional company graph for Ladybug: reporting lines and project assignments.

const SCHEMA = [
  "CREATE NODE TABLE Person (name STRING PRIMARY KEY, role STRING, city STRING, joined DATE)",
  "CREATE NODE TABLE Team (name STRING PRIMARY KEY)",
  "CREATE NODE TABLE Project (name STRING PRIMARY KEY, status STRING, budget INT64)",
  "CREATE NODE TABLE Skill (name STRING PRIMARY KEY)",
  "CREATE REL TABLE REPORTS_TO (FROM Person TO Person)",
  "CREATE REL TABLE MEMBER_OF (FROM Person TO Team)",
  "CREATE REL TABLE WORKS_ON (FROM Person TO Project, hours_per_week INT64)",
  "CREATE REL TABLE HAS_SKILL (FROM Person TO Skill)",
  "CREATE REL TABLE DEPENDS_ON (FROM Project TO Project)",
];

const PROJECTS = [
  { name: "Atlas", status: "active", budget: 420_000, needs: ["Keystone", "Ledger"] },
  { name: "Beacon", status: "active", budget: 180_000, needs: ["Atlas"] },
  { name: "Compass", status: "planned", budget: 95_000, needs: ["Beacon", "Ledger"] },
  { name: "Harbor", status: "active", budget: 260_000, needs: ["Keystone"] },
  { name: "Keystone", status: "finished", budget: 510_000, needs: [] },
  { name: "Ledger", status: "active", budget: 340_000, needs: ["Keystone"] },
];

type Person = [name: string, role: string, city: string, joined: string, skills: string, hours: Record<string, number>];

const HEAD: Person = ["Ingrid Larsen", "Chief executive", "London", "2017-03-01", "Strategy", {}];

/** Each team's first person leads it. */
const TEAMS: Record<string, Person[]> = {
  Platform: [
    ["Priya Patel", "Engineering lead", "London", "2018-01-15", "Rust SQL", { Keystone: 10, Atlas: 20 }],
    ["Jonas Becker", "Engineer", "Berlin", "2020-06-01", "Rust Kubernetes", { Atlas: 30, Harbor: 10 }],
    ["Emeka Okafor", "Engineer", "London", "2021-09-13", "Kubernetes Security", { Harbor: 40 }],
    ["Hana Ito", "Engineer", "Tokyo", "2023-02-06", "Rust TypeScript", { Ledger: 25, Keystone: 5 }],
  ],
  Product: [
    ["Mateo García", "Product lead", "Madrid", "2019-04-08", "Strategy Research", { Beacon: 15, Compass: 15 }],
    ["Chloé Dubois", "Designer", "Paris", "2021-01-11", "Design Research", { Beacon: 25, Atlas: 10 }],
    ["Liam Walker", "Engineer", "Boston", "2022-08-22", "TypeScript Design", { Beacon: 40 }],
    ["Zoë Novak", "Engineer", "Berlin", "2024-05-06", "TypeScript SQL", { Compass: 20, Atlas: 20 }],
  ],
  Data: [
    ["Grace Chen", "Data lead", "Boston", "2019-10-21", "Python SQL Statistics", { Ledger: 20, Compass: 10 }],
    ["Omar Haddad", "Analyst", "London", "2022-03-14", "SQL Statistics", { Ledger: 35 }],
    ["Sofia Rossi", "Scientist", "Paris", "2023-11-20", "Python Statistics", { Compass: 25, Atlas: 15 }],
  ],
};

/** The statements that create and fill the graph. */
export function createCompanyCypher(): string[] {
  const nodes = new Map<string, string>();
  const relationships: string[] = [];
  const quoteName = (name: string) => `\`${name}\``;
  const addNode = (label: string, name: string, extraProperties = "") =>
    nodes.set(name, `(${quoteName(name)}:${label} {name: '${name}'${extraProperties}})`);
  const addRelationship = (from: string, type: string, to: string) =>
    relationships.push(`(${quoteName(from)})-[:${type}]->(${quoteName(to)})`);
  const addPerson = ([name, role, city, joined, skills, hours]: Person) => {
    addNode("Person", name, `, role: '${role}', city: '${city}', joined: date('${joined}')`);
    for (const skill of skills.split(" ")) {
      addNode("Skill", skill);
      addRelationship(name, "HAS_SKILL", skill);
    }
    for (const [project, hoursPerWeek] of Object.entries(hours))
      addRelationship(name, `WORKS_ON {hours_per_week: ${hoursPerWeek}}`, project);
  };

  for (const { name, status, budget, needs } of PROJECTS) {
    addNode("Project", name, `, status: '${status}', budget: ${budget}`);
    for (const other of needs) addRelationship(name, "DEPENDS_ON", other);
  }
  addPerson(HEAD);
  for (const [team, people] of Object.entries(TEAMS)) {
    addNode("Team", team);
    const [[lead] = HEAD] = people;
    for (const member of people) {
      addPerson(member);
      addRelationship(member[0], "MEMBER_OF", team);
      addRelationship(member[0], "REPORTS_TO", member[0] === lead ? HEAD[0] : lead);
    }
  }
  return [...SCHEMA, `CREATE ${[...nodes.values(), ...relationships].join(", ")}`];
}
