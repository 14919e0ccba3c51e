"""The specimens in labs/data are what the unit's own writers make of the unit's rows."""

import csv
import io
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "labs" / "data"
TEXTS = ["date_key", "store", "region", "product", "category"]
AVRO_TYPES = {**dict.fromkeys(TEXTS, "string"), "qty": "long", "revenue": "double", "profit": "double"}
SYNC_BYTES = 16


def peer(name, version):
    module = pytest.importorskip(name)
    if module.__version__ != version:
        pytest.skip(f"the specimens come from {name} {version}, not {module.__version__}")
    return module


def nine():
    with open(DATA / "sales.csv", newline="") as file:
        return [
            {**row, "qty": int(row["qty"]), "revenue": float(row["revenue"]), "profit": float(row["profit"])}
            for row in csv.DictReader(file)
        ]


def repetitive():
    return nine() * 12_000


def varied():
    return [
        {
            **row,
            "store": f"{row['store']}-{i % 500}",
            "qty": row["qty"] + i % 97,
            "revenue": row["revenue"] + i % 8191 / 4,
        }
        for i, row in enumerate(repetitive())
    ]


@pytest.mark.parametrize("name, rows", [("9", nine), ("repetitive", repetitive), ("varied", varied)])
def test_pyarrow_rebuilds_the_parquet_specimen_to_the_byte(name, rows):
    pa, pq = peer("pyarrow", "25.0.1"), pytest.importorskip("pyarrow.parquet")
    rebuilt = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows()), rebuilt, compression="snappy")
    assert rebuilt.getvalue() == (DATA / f"sales-{name}.parquet").read_bytes()


def test_fastavro_rebuilds_the_avro_specimen_but_for_its_sync_marker():
    fastavro = peer("fastavro", "1.16.0")
    fields = [{"name": name, "type": kind} for name, kind in AVRO_TYPES.items()]
    schema = {"type": "record", "name": "Sale", "namespace": "in.ac.datascience.sales", "fields": fields}
    file = io.BytesIO()
    fastavro.writer(file, fastavro.parse_schema(schema), nine())
    rebuilt, specimen = file.getvalue(), (DATA / "sales-9.avro").read_bytes()
    assert rebuilt.replace(rebuilt[-SYNC_BYTES:], specimen[-SYNC_BYTES:]) == specimen
