-- Made-up rows for two tenants, acme and globex.
INSERT INTO plans VALUES (1, 'Starter', 19), (2, 'Team', 79), (3, 'Business', 249);

INSERT INTO customers VALUES
  (1, 'acme', 'Alder Bakery', 'France', 1, 'not-a-real-hash-1', 'ann'),
  (2, 'acme', 'Birch Cycles', 'Germany', 2, 'not-a-real-hash-2', 'ben'),
  (3, 'acme', 'Cedar Print', 'France', 3, 'not-a-real-hash-3', 'ann'),
  (4, 'globex', 'Delta Dental', 'Japan', 2, 'not-a-real-hash-4', 'ann'),
  (5, 'globex', 'Echo Audio', 'Canada', 3, 'not-a-real-hash-5', 'cat');

WITH months (ago) AS (VALUES (0), (1), (2), (3))
INSERT INTO invoices (tenant_id, customer_id, issued_on, total, paid)
SELECT tenant_id, customers.id, date('now', 'start of month', -ago || ' months'), monthly_price, ago > 0
FROM customers JOIN plans ON plans.id = plan_id, months;

INSERT INTO invoice_lines (invoice_id, description, amount) SELECT id, 'Subscription', total FROM invoices;

INSERT INTO audit_log VALUES (1, 'Created the tenants acme and globex');
