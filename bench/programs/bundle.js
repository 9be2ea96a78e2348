// Groups JSON orders by customer, and compresses and restores each group on the thread pool.
"use strict";
const crypto = require("crypto");
const fs = require("fs");
const { promisify } = require("util");
const zlib = require("zlib");

const gzip = promisify(zlib.gzip);
const gunzip = promisify(zlib.gunzip);
const IN_FLIGHT = 32;

async function fingerprint([customer, orders]) {
    const restored = await gunzip(await gzip(Buffer.from(JSON.stringify(orders))));
    return `${customer} ${crypto.createHash("sha1").update(restored).digest("hex")}`;
}

async function main() {
    const byCustomer = new Map();
    for (const line of fs.readFileSync(process.argv[2], "utf8").trimEnd().split("\n")) {
        const order = JSON.parse(line);
        if (!byCustomer.has(order.customer))
            byCustomer.set(order.customer, []);
        byCustomer.get(order.customer).push(order);
    }
    const groups = [...byCustomer];
    while (groups.length > 0)
        console.log((await Promise.all(groups.splice(0, IN_FLIGHT).map(fingerprint))).join("\n"));
}

main();
