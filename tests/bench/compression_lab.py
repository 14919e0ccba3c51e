"""Lab 13's measurements, as a student would make them with pyarrow and fastavro."""

import csv
import io
import random
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

Row = dict[str, Any]
SALES = Path(__file__).resolve().parents[2] / "labs" / "data" / "sales.csv"
NUMBERS = {"qty": "long", "revenue": "double", "profit": "double"}


def datasets() -> dict[str, list[Row]]:
    nine: list[Row] = [
        {**row, "qty": int(row["qty"]), "revenue": float(row["revenue"]), "profit": float(row["profit"])}
        for row in csv.DictReader(SALES.read_text().splitlines())
    ]
    repetitive = nine * 12_000
    seeded = random.Random(13)

    def varied(i: int, row: Row) -> Row:
        qty, revenue = row["qty"] + i % 97, row["revenue"] + i % 8191 / 4
        return {**row, "store": f"{row['store']}-{i % 500}", "qty": qty, "revenue": revenue}

    def distinct(i: int, row: Row) -> Row:
        return {**row, "store": f"{row['store']}-{i}", "revenue": 600 + i / 4}

    def realistic(i: int) -> Row:
        """Rows of the same size and kind as the lab's, whose random numbers Python cannot repeat."""
        row, qty = seeded.choice(nine), seeded.randrange(1, 20)
        money = {name: row[name] / row["qty"] * qty for name in ("revenue", "profit")}
        return {**row, "date_key": f"D{i // 296}", "qty": qty, **money}

    return {
        "nine": nine,
        "repetitive": repetitive,
        "varied": [varied(i, row) for i, row in enumerate(repetitive)],
        "distinct": [distinct(i, row) for i, row in enumerate(repetitive)],
        "realistic": [realistic(i) for i in range(len(repetitive))],
    }


def sizes(rows: list[Row]) -> dict[str, int]:
    text, avro, table = io.StringIO(), io.BytesIO(), pa.Table.from_pylist(rows)
    csv.writer(text, lineterminator="\n").writerows([rows[0].keys(), *(row.values() for row in rows)])
    fields = [{"name": name, "type": NUMBERS.get(name, "string")} for name in rows[0]]
    fastavro.writer(avro, {"type": "record", "name": "Sale", "fields": fields}, rows)
    plain = {"csv": text.getvalue().encode(), "avro": avro.getvalue()}
    found = {name: len(content) for name, content in plain.items()}
    for codec in ("snappy", "zstd"):
        parquet = io.BytesIO()
        pq.write_table(table, parquet, compression=codec)
        found[f"parquet {codec}"] = parquet.tell()
        found |= {f"{name} {codec}": len(pa.compress(content, codec)) for name, content in plain.items()}
    return found | {f"distinct {name}": pc.count_distinct(table[name]).as_py() for name in rows[0]}


def measure() -> dict[str, dict[str, int]]:
    return {name: sizes(rows) for name, rows in datasets().items()}
