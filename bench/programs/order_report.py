"""Loads orders, indexes their reviews, and writes and rereads an XML invoice per customer."""

import json
import re
import sys
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from xml.etree import ElementTree


@dataclass
class Item:
    sku: str
    quantity: int
    cents: int


@dataclass
class Order:
    id: int
    customer: str
    city: str
    items: list[Item]
    tags: list[str]
    review: str


def parse_order(line: str) -> Order:
    fields = json.loads(line)
    fields["items"] = [Item(**item) for item in fields["items"]]
    return Order(**fields)


def search_reviews(orders: list[Order]) -> None:
    index: defaultdict[str, set[int]] = defaultdict(set)
    phrases: Counter[tuple[str, str]] = Counter()
    for order in orders:
        words = re.findall(r"\w+", order.review)
        phrases.update(zip(words, words[1:]))
        for word in words:
            index[word].add(order.id)
    for (first, second), count in phrases.most_common(100):
        print(first, second, count, len(index[first] & index[second]))


def invoice(customer: str, orders: list[Order]) -> str:
    root = ElementTree.Element("invoice", customer=customer)
    for order in orders:
        node = ElementTree.SubElement(root, "order", id=str(order.id), city=order.city)
        for item in sorted(order.items, key=lambda item: item.sku):
            line = ElementTree.SubElement(node, "line", sku=item.sku)
            line.text = f"{item.quantity * item.cents / 100:.2f}"
    return ElementTree.tostring(root, encoding="unicode")


def bill_customers(orders: list[Order]) -> None:
    by_customer = defaultdict(list)
    for order in orders:
        by_customer[order.customer].append(order)
    invoices = [invoice(*entry) for entry in sorted(by_customer.items())]
    total = sum(float(line.text or 0) for text in invoices
                for line in ElementTree.fromstring(text).iter("line"))
    print(len(invoices), f"{total:.2f}", zlib.crc32("".join(invoices).encode()))


if __name__ == "__main__":
    with open(sys.argv[1]) as source:
        all_orders = [parse_order(line) for line in source]
    search_reviews(all_orders)
    bill_customers(all_orders)
