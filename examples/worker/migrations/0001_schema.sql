CREATE TABLE plans (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  monthly_price REAL NOT NULL
);

CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  tenant_id TEXT NOT NULL,
  name TEXT NOT NULL,
  country TEXT NOT NULL,
  plan_id INTEGER NOT NULL REFERENCES plans (id),
  password_hash TEXT NOT NULL,
  owner_user_id TEXT
);
CREATE INDEX customers_by_tenant ON customers (tenant_id);

CREATE TABLE invoices (
  id INTEGER PRIMARY KEY,
  tenant_id TEXT NOT NULL,
  customer_id INTEGER NOT NULL REFERENCES customers (id),
  issued_on DATE NOT NULL,
  total REAL NOT NULL,
  paid BOOLEAN NOT NULL
);
CREATE INDEX invoices_by_tenant ON invoices (tenant_id);

CREATE TABLE invoice_lines (
  id INTEGER PRIMARY KEY,
  invoice_id INTEGER NOT NULL REFERENCES invoices (id),
  description TEXT NOT NULL,
  amount REAL NOT NULL
);
CREATE INDEX invoice_lines_by_invoice ON invoice_lines (invoice_id);

CREATE TABLE audit_log (
  id INTEGER PRIMARY KEY,
  entry TEXT NOT NULL
);
