"""The default suite: real programs doing ordinary jobs, about a second each."""

from ..workload import Job, Setting, Workload
from . import inputs, redis, z3
from .inputs import PROGRAMS


def _python(setting: Setting, allocator: str) -> Job:
    orders = inputs.orders_json(setting.folder, setting.size(20_000, 200))
    return Job(["python3", "-S", PROGRAMS / "order_report.py", orders],
               {"PYTHONMALLOC": allocator, "PYTHONHASHSEED": "0"})


def _lua(setting: Setting) -> Job:
    orders = inputs.orders_json(setting.folder, setting.size(12_000, 200))
    return Job(["lua5.4", PROGRAMS / "review_search.lua"], stdin=orders)


def _perl(setting: Setting) -> Job:
    log = inputs.access_log(setting.folder, setting.size(50_000, 1000))
    return Job(["perl", PROGRAMS / "sessions.pl", log], {"PERL_HASH_SEED": "0"})


def _sqlite(setting: Setting) -> Job:
    orders = inputs.orders_json(setting.folder, setting.size(30_000, 200))
    return Job(["sqlite3", "-bail", "-init", "/dev/null", "-cmd", "CREATE TABLE raw(line)",
                "-cmd", ".mode tabs", "-cmd", f".import {orders.name} raw", ":memory:"],
               stdin=PROGRAMS / "warehouse.sql")


def compile_templates(compiler: str, setting: Setting) -> Job:
    return Job([compiler, "-std=c++17", "-O1", "-S", "-o", "-", "-frandom-seed=0",
                f"-DTABLE_COUNT={setting.size(2, 0)}", PROGRAMS / "tables.cpp"])


WORKLOADS = [
    Workload("python-malloc", "the python job with PYTHONMALLOC=malloc",
             lambda setting: _python(setting, "malloc"), {"python3": "python3"}),
    Workload("python", "parse JSON orders, index them, and write XML invoices",
             lambda setting: _python(setting, "default"), {"python3": "python3"}),
    Workload("lua", "parse JSON in Lua, and build a trie and a phrase model",
             _lua, {"lua5.4": "lua5.4"}),
    Workload("perl", "split a web log into sessions and rank pages", _perl, {"perl": "perl"}),
    Workload("sqlite", "load, index, join, search and update a database in memory",
             _sqlite, {"sqlite3": "sqlite3"}),
    Workload("z3", "bounded model checking, test generation and scheduling",
             z3.prepare, {"z3": "z3"}),
    Workload("g++", "compile template-heavy C++",
             lambda setting: compile_templates("g++", setting), {"g++": "g++"}),
    Workload("redis", "serve a pipelined stream of session, cache and ranking updates",
             redis.prepare, redis.NEEDS),
]
