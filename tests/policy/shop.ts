// A database of two tenants, and a copy that contains only the data visible to one of them.
export const TENANT = 1;
/** Occurs in every hidden value and in every string of the other tenant. */
export const MARKER = "withheld";

export const policy = {
  hide: ["users.secret", "orders.tenant", "audit"],
  scope: {
    "*": { tenant: TENANT },
    items: { $via: "order_id" },
    notes: { $or: [{ $via: "item_id" }, { item_id: null, author: [1, 2, 4, 5, 7] }] },
    teams: { $via: "users.team_id" },
    reviews: { $all: true },
    lands: {},
  },
};

const createIds = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
const getTenant = (id: number) => (id % 3 === 0 ? 2 : TENANT);
// The tenant's own codes are numbers, so a cast fails only on the other's.
const getCode = (id: number) => (getTenant(id) === TENANT ? `${id % 5}` : `${MARKER}${id}`);

/** Another id of the same tenant. */
const getParentId = (id: number, count: number) => ((id + 2) % count) + 1;

/** In the order of their foreign keys. In each scoped table, `getTenant(id)` owns the row. */
const tables = {
  teams: createIds(6).map((id) => ({ id, code: getCode(id) })),
  users: createIds(9).map((id) => ({
    id,
    tenant: getTenant(id),
    land: id % 4,
    team_id: getParentId(id, 6),
    code: getCode(id),
    secret: `${MARKER}!${id}`,
  })),
  orders: createIds(18).map((id) => ({
    id,
    tenant: getTenant(id),
    buyer: (id * 2) % 11,
    code: getCode(id),
    total: id % 7,
  })),
  items: createIds(21).map((id) => ({ id, order_id: getParentId(id, 18), code: getCode(id) })),
  notes: createIds(12).map((id) => ({
    id,
    item_id: id > 7 ? null : getParentId(id, 21),
    author: id > 7 ? id % 6 : 1,
    code: getCode(id),
  })),
  reviews: createIds(4).map((id) => ({ id, order_id: id, code: `${id}` })),
  lands: createIds(3).map((id) => ({ id, land: id, code: `${id}` })),
  audit: createIds(2).map((id) => ({ id, code: MARKER })),
};

const REFERENCED_TABLES = { team_id: "teams", order_id: "orders", item_id: "items" };

function buildTableStatements(name: string, rows: object[], { omittedColumn = "", hasKeys = false } = {}) {
  const columns = Object.keys(rows[0]).filter((column) => column !== omittedColumn);
  const type = (column: string) => (typeof rows[0][column] === "string" ? "varchar(40)" : "integer");
  const values = rows.map((row) => `(${columns.map((column) => JSON.stringify(row[column]).replaceAll('"', "'"))})`);
  const keys = columns
    .filter((column) => hasKeys && column in REFERENCED_TABLES)
    .map((column) => `, FOREIGN KEY (${column}) REFERENCES ${REFERENCED_TABLES[column]} (id)`);
  return [
    `CREATE TABLE ${name} (${columns.map((column) => `${column} ${type(column)}`)}, PRIMARY KEY (id)${keys.join("")})`,
    `INSERT INTO ${name} VALUES ${values}`,
    `CREATE INDEX ${name}_code ON ${name} (code)`,
  ];
}

const isTenantRow = (row: { id: number }) => getTenant(row.id) === TENANT;

export const fullDatabaseStatements = [
  ...Object.entries(tables).flatMap(([name, rows]) => buildTableStatements(name, rows, { hasKeys: true })),
  "CREATE VIEW everyone AS SELECT id, secret AS code FROM users",
];

export const tenantCopyStatements = [
  ...buildTableStatements("users", tables.users.filter(isTenantRow), { omittedColumn: "secret" }),
  ...buildTableStatements("orders", tables.orders.filter(isTenantRow), { omittedColumn: "tenant" }),
  ...["teams", "items", "notes"].flatMap((name) => buildTableStatements(name, tables[name].filter(isTenantRow))),
  ...buildTableStatements("reviews", tables.reviews),
  ...buildTableStatements("lands", tables.lands),
];

export const dropStatements = [
  "DROP VIEW everyone",
  ...Object.keys(tables)
    .toReversed()
    .map((name) => `DROP TABLE ${name}`),
];
