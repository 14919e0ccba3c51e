-- The sample database. The table `sales` is loaded from sales.csv before this runs.

CREATE TEMP VIEW numbers AS
WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 2000) SELECT n FROM up;

-- Ten copies of the sales rows, in order.
CREATE TABLE orders (order_id INTEGER PRIMARY KEY, store TEXT, region TEXT, product TEXT, category TEXT,
                     qty INTEGER, revenue REAL);
INSERT INTO orders
SELECT n, store, region, product, category, qty, revenue
FROM numbers JOIN sales ON sales.rowid = (n - 1) % (SELECT COUNT(*) FROM sales) + 1
WHERE n <= 10 * (SELECT COUNT(*) FROM sales);

-- Empty, to export into.
CREATE TABLE orders_copy (order_id INTEGER PRIMARY KEY, store TEXT, region TEXT, product TEXT, category TEXT,
                          qty INTEGER, revenue REAL);

-- No primary key, and a column with NULLs.
CREATE TABLE customers (customer_id INTEGER, name TEXT, city TEXT, points INTEGER);
INSERT INTO customers
SELECT n, 'Customer ' || n, (SELECT store FROM orders WHERE order_id = n), CASE WHEN n % 3 <> 0 THEN n * 10 END
FROM numbers WHERE n <= 10;

-- Rolled-back transactions left a gap in the ids.
CREATE TABLE events (event_id INTEGER PRIMARY KEY, kind TEXT, amount DECIMAL(10,2), happened_at TIMESTAMP(3));
INSERT INTO events
SELECT CASE WHEN n <= 90 THEN n ELSE n + 900 END, CASE WHEN n % 10 = 0 THEN 'refund' ELSE 'sale' END, n * 12.25,
       datetime('2025-08-01', (n * 90) || ' minutes')
FROM numbers WHERE n <= 100;

CREATE TABLE test_table (id INTEGER PRIMARY KEY, label TEXT);
INSERT INTO test_table SELECT n, 'row ' || n FROM numbers WHERE n >= 1000;

-- A UUID key.
CREATE TABLE visits (visit_id TEXT PRIMARY KEY, page TEXT);
INSERT INTO visits
SELECT printf('%08x-%04x-4000-8000-%012x', n * 2654435761 % 4294967296, n * 40503 % 65536, n * 912367), '/page/' || n
FROM numbers WHERE n <= 20;

-- A composite key.
CREATE TABLE order_lines (order_id INTEGER, line_no INTEGER, qty INTEGER, PRIMARY KEY (order_id, line_no));
INSERT INTO order_lines SELECT n, 1, 2 FROM numbers WHERE n <= 16 UNION ALL SELECT n, 2, 1 FROM numbers WHERE n <= 4;

-- For incremental imports.
CREATE TABLE stock (item_id INTEGER PRIMARY KEY, product TEXT, qty INTEGER, updated_at TIMESTAMP);
INSERT INTO stock SELECT rowid, product, qty, datetime('2025-08-01', rowid || ' hours') FROM sales;

-- SQLite keeps 38 digits only in a column whose type has TEXT in its name.
CREATE TABLE accounts (id INTEGER PRIMARY KEY, account_no DECIMAL_TEXT(38,0));
INSERT INTO accounts SELECT n, '1234567890123456789012345678901234567' || n FROM numbers WHERE n <= 5;

-- Text that Sqoop's default delimiters cannot carry.
CREATE TABLE feedback (id INTEGER PRIMARY KEY, remark TEXT);
INSERT INTO feedback VALUES
  (1, 'fine'), (2, NULL), (3, 'null'), (4, 'late, but fresh'), (5, 'two' || char(10) || 'lines');

CREATE TABLE documents (id INTEGER PRIMARY KEY, scan BLOB, transcript CLOB);
INSERT INTO documents
SELECT row_number() OVER (), CAST(printf('%.*c', column1, 'x') AS BLOB), printf('%.*c', column1, 'a')
FROM (VALUES (16), (1024), (1025), (50000));
