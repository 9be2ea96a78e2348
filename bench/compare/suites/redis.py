"""A shop's sessions, carts, page cache and rankings in redis-server, on a unix socket only."""

import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ..workload import Job, Setting, system_first_path
from .inputs import Faker

_SOCKET = "redis.sock"  # relative, since a socket's path may be only 107 bytes long
_QUERIES = b"""DBSIZE
ZREVRANGE ranking 0 99 WITHSCORES
LRANGE events 0 99
HMGET session:1 user page visits
SORT tag:0 ALPHA LIMIT 0 99
"""


def prepare(setting: Setting) -> Job:
    requests = setting.folder / "requests"
    requests.write_text("".join(map(_encode, _requests(setting.size(50_000, 500)))))
    return Job(["redis-server", "--port", "0", "--unixsocket", _SOCKET, "--save", "",
                "--loglevel", "warning", "--logfile", "/dev/stderr"],
               client=lambda running: _drive(setting.folder, requests, running))


def _requests(visits: int) -> Iterator[tuple[object, ...]]:
    fake = Faker()
    pages = [fake.text(60) for _ in range(min(visits, 2000))]
    for visit in range(visits):
        user, sku = fake.popular(visits), f"sku-{fake.popular(visits // 2)}"
        yield "HSET", f"session:{user}", "user", f"customer-{user}", "page", fake.text(3)
        yield "HINCRBY", f"session:{user}", "visits", 1
        yield "SET", f"page:{fake.popular(visits)}", fake.choice(pages)
        yield "RPUSH", f"cart:{user}", sku
        yield "ZINCRBY", "ranking", 1, sku
        yield "SADD", f"tag:{fake.popular(500)}", sku
        yield "LPUSH", "events", f"{visit} {user} {sku}"
        if visit % 4 == 0:
            leaving = fake.popular(visits)
            yield "LRANGE", f"cart:{leaving}", 0, -1
            yield "DEL", f"session:{leaving}", f"cart:{leaving}", f"page:{leaving}"
        if visit % 1000 == 0:
            yield "LTRIM", "events", 0, 9999


def _encode(request: tuple[object, ...]) -> str:
    return f"*{len(request)}\r\n" + "".join(f"${len(w)}\r\n{w}\r\n" for w in map(str, request))


def _drive(folder: Path, requests: Path, running: Callable[[], bool]) -> bytes:
    """A client's failure means that the server died, which its exit status will tell."""
    def cli(*arguments: str, stdin: int | None = None, text: bytes | None = None) -> bytes:
        return subprocess.run(["redis-cli", "-s", _SOCKET, *arguments], stdin=stdin, input=text,
                              cwd=folder, env={"PATH": system_first_path()},
                              capture_output=True).stdout

    while running() and cli("PING") != b"PONG\n":
        time.sleep(0.001)
    with open(requests, "rb") as stream:
        summary = cli("--pipe", stdin=stream.fileno())
    return summary + cli(text=_QUERIES + b"SHUTDOWN NOSAVE\n")
