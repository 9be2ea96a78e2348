-- Turns the JSON lines of raw(line) into tables, indexes and queries them, then edits them.
PRAGMA temp_store = MEMORY;

CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, city TEXT, review TEXT);
CREATE TABLE items(order_id INTEGER, sku TEXT, quantity INTEGER, cents INTEGER);
INSERT INTO orders
    SELECT json_extract(line, '$.id'), json_extract(line, '$.customer'),
           json_extract(line, '$.city'), json_extract(line, '$.review') FROM raw;
INSERT INTO items
    SELECT json_extract(line, '$.id'), json_extract(value, '$.sku'),
           json_extract(value, '$.quantity'), json_extract(value, '$.cents')
    FROM raw, json_each(line, '$.items');
DROP TABLE raw;

CREATE INDEX orders_by_customer ON orders(customer);
CREATE INDEX items_by_order ON items(order_id);
CREATE INDEX items_by_sku ON items(sku, cents);
CREATE VIRTUAL TABLE reviews USING fts5(review);
INSERT INTO reviews(rowid, review) SELECT id, review FROM orders;

SELECT * FROM (
    SELECT city, customer, sum(quantity * cents) AS spent,
           rank() OVER (PARTITION BY city ORDER BY sum(quantity * cents) DESC) AS place
    FROM orders JOIN items ON order_id = id GROUP BY city, customer)
WHERE place <= 3 ORDER BY city, place, customer;

SELECT a.sku, b.sku, count(*) FROM items a JOIN items b ON a.order_id = b.order_id AND a.sku < b.sku
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 50;

SELECT city, count(*) FROM reviews JOIN orders ON id = reviews.rowid
WHERE reviews MATCH 'ba* OR ko* OR sest*' GROUP BY city ORDER BY city;

BEGIN;
UPDATE orders SET review = upper(substr(review, 1, 20)) || replace(review, ' ', ', ')
WHERE id % 3 = 0;
DELETE FROM items WHERE order_id % 5 = 0;
COMMIT;
SELECT customer, length(group_concat(review)) FROM orders GROUP BY customer ORDER BY customer;
