// A small shop with synthetic rows, for SQLite. Only the dates depend on the day it is made.

const SCHEMA = `CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  email TEXT NOT NULL UNIQUE,
  city TEXT NOT NULL,
  country TEXT NOT NULL,
  joined_on DATE NOT NULL
);
CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  category TEXT NOT NULL,
  price REAL NOT NULL,
  stock INTEGER NOT NULL
);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers (id),
  ordered_on DATE NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('pending', 'shipped', 'delivered', 'cancelled', 'refunded')),
  total REAL NOT NULL
);
CREATE TABLE order_items (
  order_id INTEGER NOT NULL REFERENCES orders (id),
  product_id INTEGER NOT NULL REFERENCES products (id),
  quantity INTEGER NOT NULL,
  unit_price REAL NOT NULL,
  PRIMARY KEY (order_id, product_id)
);
CREATE TABLE reviews (
  id INTEGER PRIMARY KEY,
  product_id INTEGER NOT NULL REFERENCES products (id),
  customer_id INTEGER NOT NULL REFERENCES customers (id),
  rating INTEGER NOT NULL,
  comment TEXT,
  written_on DATE NOT NULL
);
CREATE INDEX orders_by_customer ON orders (customer_id);`;

const CUSTOMER_COUNT = 120;
const ORDER_COUNT = 900;
const HISTORY_DAYS = 730;

const FIRST_NAMES = (
  "Ada Amir Ana Ben Camille Chloé Daniel Elena Emeka Farah Grace Hana Hugo Ingrid Isaac Jonas Kenji Leila Liam Lucía " +
  "Maya Mateo Nina Noah Olivia Omar Priya Ravi Sofia Tomás Zoë"
).split(" ");
const LAST_NAMES = (
  "Adams Becker Brown Chen Costa Dubois Evans Fischer García Haddad Ito Jensen Kim Kowalski Larsen Martin Müller " +
  "Nakamura Novak O'Brien Okafor Patel Rossi Santos Schmidt Silva Taylor Walker Weber"
).split(" ");

const LOCATIONS = [
  ["New York", "United States"],
  ["London", "United Kingdom"],
  ["Boston", "United States"],
  ["Berlin", "Germany"],
  ["Paris", "France"],
  ["Seattle", "United States"],
  ["Toronto", "Canada"],
  ["Munich", "Germany"],
  ["Manchester", "United Kingdom"],
  ["Lyon", "France"],
  ["Madrid", "Spain"],
  ["Tokyo", "Japan"],
  ["São Paulo", "Brazil"],
  ["Sydney", "Australia"],
] as const;

/** Prices in cents, by category. */
const CATALOGUE = {
  Coffee: { "House Blend": 1250, "Espresso Roast": 1400, "Ethiopia Guji": 1850, "Colombia Huila": 1675, Decaf: 1325 },
  Tea: { "Earl Grey": 850, Sencha: 1100, "Masala Chai": 925, "Jasmine Pearls": 1500, Rooibos: 775, Matcha: 2400 },
  Cups: { "Stoneware Mug": 1600, "Espresso Cups": 2200, "Travel Tumbler": 2800, "Glass Carafe": 2450 },
  Accessories: { "Paper Filters": 550, "Digital Scale": 3900, "Milk Jug": 1800, Tamper: 2600, "Storage Tin": 1200 },
  Brewers: { "French Press": 3400, "Pour-Over Set": 4200, "Moka Pot": 3650, "Cast Iron Teapot": 5800 },
  Machines: { "Gooseneck Kettle": 7900, "Burr Grinder": 12900, "Milk Frother": 4900, "Espresso Machine": 44900 },
};

/** By rating, from 1. */
const COMMENTS = [
  ["Arrived damaged.", "Nothing like the description."],
  ["Not worth the price.", "Delivery took too long."],
  ["Does the job.", "Fine, but I expected more."],
  ["Very good, would buy again.", "Good value."],
  ["The best I've tried.", "Bought a second as a gift.", "I use it every morning."],
];
const RATINGS = [5, 4, 5, 4, 3, 2, 1];

type Row = (string | number | null)[];

/** The minimal standard generator of Park and Miller, whose products stay exact in a double. */
function createRandomGenerator(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

function buildInsert(table: string, rows: Row[]): string {
  const formatLiteral = (value: Row[number]) =>
    typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value ?? "NULL");
  return `INSERT INTO ${table} VALUES\n${rows.map((row) => `(${row.map(formatLiteral).join(", ")})`).join(",\n")};`;
}

/** The statements that create and fill the shop. Its last order is placed on `today`. */
export function buildShopSql(today = new Date()): string {
  const random = createRandomGenerator(20_240_229);
  const randomInteger = (limit: number) => Math.floor(random() * limit);
  const pickUniform = <T>(items: readonly T[]) => items[randomInteger(items.length)] as T;
  const pickSkewed = <T>(items: readonly T[]) => items[Math.floor(random() ** 1.7 * items.length)] as T;
  const formatDate = (daysAgo: number) =>
    new Date(Date.UTC(today.getFullYear(), today.getMonth(), today.getDate() - daysAgo)).toISOString().slice(0, 10);

  const names = new Set<string>();
  while (names.size < CUSTOMER_COUNT) names.add(`${pickUniform(FIRST_NAMES)} ${pickUniform(LAST_NAMES)}`);
  const customers = [...names].map((name, index) => {
    const localPart = name.normalize("NFD").toLowerCase().replace(" ", ".");
    const email = `${localPart.replace(/[^a-z.]/g, "")}@example.com`;
    const joined = Math.round(HISTORY_DAYS * (1 - index / CUSTOMER_COUNT) ** 0.8);
    return { id: index + 1, name, email, place: pickSkewed(LOCATIONS), joined };
  });

  const products = Object.entries(CATALOGUE)
    .flatMap(([category, prices]) => Object.entries(prices).map(([name, cents]) => ({ name, category, cents })))
    .map((product, index) => ({ ...product, id: index + 1, stock: random() < 0.12 ? 0 : 3 + randomInteger(140) }));

  const pickStatus = (days: number) => {
    const sample = random();
    if (sample < 0.04) return "cancelled";
    if (days < 3) return "pending";
    if (days < 9) return "shipped";
    return sample < 0.08 ? "refunded" : "delivered";
  };

  const orders: Row[] = [];
  const items: Row[] = [];
  const reviews: Row[] = [];
  for (let id = 1; id <= ORDER_COUNT; id++) {
    // Order frequency increases towards `today`.
    const daysAgo = Math.floor(HISTORY_DAYS * (1 - (id / ORDER_COUNT) ** 0.7));
    const customer = pickUniform(customers.filter(({ joined }) => joined >= daysAgo));
    const status = pickStatus(daysAgo);
    let cents = 0;
    for (const product of new Set(Array.from({ length: 1 + randomInteger(4) }, () => pickSkewed(products)))) {
      const quantity = product.cents < 2000 ? 1 + randomInteger(3) : 1;
      cents += quantity * product.cents;
      items.push([id, product.id, quantity, product.cents / 100]);
      if (status !== "delivered" || random() > 0.15) continue;
      const rating = pickSkewed(RATINGS);
      const comment = random() < 0.3 ? null : pickUniform(COMMENTS[rating - 1] ?? []);
      reviews.push([
        reviews.length + 1,
        product.id,
        customer.id,
        rating,
        comment,
        formatDate(daysAgo - 5 - randomInteger(5)),
      ]);
    }
    orders.push([id, customer.id, formatDate(daysAgo), status, cents / 100]);
  }

  const tables = {
    customers: customers.map(({ id, name, email, place, joined }) => [id, name, email, ...place, formatDate(joined)]),
    products: products.map(({ id, name, category, cents, stock }) => [id, name, category, cents / 100, stock]),
    orders,
    order_items: items,
    reviews,
  };
  const inserts = Object.entries(tables).map(([table, rows]) => buildInsert(table, rows));
  return ["BEGIN;", SCHEMA, ...inserts, "COMMIT;"].join("\n");
}

/** For the `examples` option, to show a small model what a reply looks like. Given more, it tends to copy the first. */
export const shopExamples = [{ question: "How many products are there?", query: "SELECT COUNT(*) FROM products" }];

/** The `views` and `metrics` options for the shop. */
export const shopDefinitions = {
  views: {
    sales: {
      description: "Order lines, without cancelled and refunded orders",
      sql: `SELECT i.order_id, i.product_id, o.customer_id, o.ordered_on, i.quantity, i.quantity * i.unit_price AS amount
FROM order_items i JOIN orders o ON o.id = i.order_id
WHERE o.status NOT IN ('cancelled', 'refunded')`,
    },
  },
  metrics: {
    revenue: { table: "sales", sql: "round(sum(amount), 2)", description: "Money from sales" },
    average_order_value: {
      table: "sales",
      sql: "round(revenue() / count(DISTINCT order_id), 2)",
      description: "Revenue per order",
    },
  },
};
