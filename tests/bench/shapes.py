"""The four tables, as seeded SQL. No text holds a comma or a newline, so Sqoop's plain text carries it."""

from dataclasses import dataclass

SEED = 7
WORDS = "rice tea notebook shampoo late fresh paid cash card gift return bulk order store north south"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    formula: str
    """DuckDB's SQL, of the row number `i` and of `r`, a pseudo-random number of this cell's own."""


@dataclass(frozen=True)
class Shape:
    name: str
    large_rows: int
    columns: list[Column]

    def select(self, rows: int) -> str:
        cells = [
            f"CAST({column.formula.format(r=random(number))} AS {column.type}) AS {column.name}"
            for number, column in enumerate(self.columns)
        ]
        return f"SELECT {', '.join(cells)} FROM range(1, {rows + 1}) AS numbers(i)"

    def create(self, table: str, key: bool = True, timestamp: str = "TIMESTAMP") -> str:
        columns = [f"{c.name} {timestamp if c.type == 'TIMESTAMP' else c.type}" for c in self.columns]
        # Only this spelling makes the key SQLite's rowid.
        columns[0] = "id INTEGER PRIMARY KEY" if key else "id INTEGER"
        return f"CREATE TABLE {table} ({', '.join(columns)})"


def random(stream: int) -> str:
    return f"CAST(hash(hash(i * 64 + {stream}) // 2 + {SEED}) >> 1 AS BIGINT)"


def sometimes(formula: str, percent: int) -> str:
    return f"CASE WHEN {{r}} // 1000003 % 100 < {percent} THEN {formula} END"


def sentence(fewest: int, most: int) -> str:
    length = f"{fewest} + {{r}} % {most - fewest + 1}"
    word = f"{WORDS.split()}[1 + CAST(hash({{r}} // 2 + n) % {len(WORDS.split())} AS INTEGER)]"
    return f"array_to_string(list_transform(range({length}), lambda n: {word}), ' ')"


ID = Column("id", "INTEGER", "i")
REAL = "DOUBLE PRECISION"
MOMENT = "TIMESTAMP '2025-01-01' + to_seconds(i * 3 + {r} % 600)"

NARROW = [
    ID,
    Column("sensor", "INTEGER", "{r} % 1000"),
    Column("counter", "BIGINT", "{r} % 1000000000000"),
    Column("reading", REAL, "{r} % 10000000 / 1000"),
]
MIXED = [
    ID,
    Column("store", "TEXT", "'Store-' || {r} % 50"),
    Column("product", "TEXT", "'Product ' || {r} % (1 + {r} // 7919 % 5000)"),
    Column("qty", "INTEGER", "1 + {r} % 40"),
    Column("revenue", REAL, "{r} % 2000000 / 4"),
    Column("price", "DECIMAL(10,2)", "{r} % 100000 / 100"),
    Column("sold_at", "TIMESTAMP", MOMENT),
    Column("customer", "TEXT", sometimes("'c' || {r} % 10000000 || '@example.org'", 90)),
]
NULLABLE = [
    ID,
    Column("account", "BIGINT", sometimes("{r} % 5000000", 95)),
    Column("items", "INTEGER", sometimes("{r} % 100", 90)),
    Column("amount", REAL, sometimes("{r} / 9007199254740992", 90)),
    Column("rate", REAL, sometimes("{r} % 100000 / 100", 80)),
    Column("city", "TEXT", sometimes("'City ' || {r} % 300", 95)),
    Column("comment", "TEXT", sometimes(sentence(2, 6), 70)),
]
WIDE = [
    ID,
    *(Column(f"count_{n}", "BIGINT", sometimes(f"{{r}} % {10 ** (n + 1)}", 80)) for n in range(12)),
    *(Column(f"measure_{n}", REAL, sometimes("{r} % 1000000 / 100", 70)) for n in range(10)),
    *(Column(f"label_{n}", "TEXT", sometimes(f"'label ' || {{r}} % {4 ** (n + 1)}", 60)) for n in range(10)),
    *(Column(f"at_{n}", "TIMESTAMP", sometimes(MOMENT, 90)) for n in range(4)),
    *(Column(f"remark_{n}", "TEXT", sometimes(sentence(10, 100), 50)) for n in range(3)),
]
SHAPES = {
    shape.name: shape
    for shape in [
        Shape("narrow", 3_000_000, NARROW),
        Shape("mixed", 3_000_000, MIXED),
        Shape("nullable", 2_000_000, NULLABLE),
        Shape("wide", 300_000, WIDE),
    ]
}
LARGE_LOG_LINES = 1_000_000


def select_log(lines: int) -> str:
    return f"""
        SELECT printf('10.0.%d.%d - - [%s +0530] "GET /api/sales/%d HTTP/1.1" %d %d',
                      {random(0)} % 16, {random(1)} % 250,
                      strftime(TIMESTAMP '2025-08-12' + to_seconds(i // 20), '%d/%b/%Y:%H:%M:%S'),
                      {random(2)} % 5000, [200, 200, 200, 404, 500][1 + {random(3)} % 5], {random(4)} % 9000)
        FROM range({lines}) AS numbers(i)
    """
