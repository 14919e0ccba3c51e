"""Spark reads what we write, and we read what Spark writes."""

# ruff: noqa: F811 (a test takes the imported fixture by its name)

import json
from decimal import Decimal

import pytest
from spark_session import spark  # noqa: F401
from test_formats import (
    NESTED,
    SAMPLE,
    assert_same_rows,
    awkward_cases,
    exact,
    pa,
    pq,
    printed,
    write_awkward,
    write_sales,
)

# Hadoop's zstd needs its native library.
HADOOP_CODECS = {
    "deflate": "DefaultCodec",
    "gzip": "GzipCodec",
    "bzip2": "BZip2Codec",
    "snappy": "SnappyCodec",
}
SEQUENCE_FORMS = [("none", "record")] + [(c, mode) for c in HADOOP_CODECS for mode in ("record", "block")]
PAIRS = [(n, f"విజయవాడ {n} " * (n % 7)) for n in range(3_000)]
PARTITION_NAMES = ["a/b", "a=b", "50%", "two words", "a:b#c", "a+b", None]
EVERY_TYPE = """
    SELECT id, id = 1 AS flag, CAST(id AS TINYINT) AS tiny, CAST(id / 10 AS FLOAT) AS single, id / 3 AS third,
           CAST(id - 1.05 AS DECIMAL(9, 2)) AS money, CAST(repeat('9', 38) AS DECIMAL(38, 0)) AS huge,
           nullif(repeat('₹,"', id), '') AS text, X'00ff' AS bytes, DATE'1969-12-31' AS day,
           TIMESTAMP'2025-08-01 13:05:09.000120' AS moment, TIMESTAMP'9999-12-31 23:59:59.999999' AS far,
           TIMESTAMP'1969-12-31 23:59:58.5' AS early, array(id, NULL) AS list, map('k', id) AS pairs,
           named_struct('price', 1.50, 'tags', array('a')) AS record
    FROM range(3)
"""


def rows_of(frame):
    return [row.asDict(recursive=True) for row in frame.collect()]


@pytest.mark.parametrize(
    "extension, column", [case for case in awkward_cases("parquet", "orc") if "clock" not in case]
)
def test_spark_reads_our_awkward_values_exactly(ingestlab, spark, extension, column):
    values = write_awkward(ingestlab, column)[column].to_pylist()
    ingestlab("convert", "in.parquet", f"out.{extension}")
    frame = spark.read.format(extension).load(str(ingestlab.folder / f"out.{extension}"))
    assert exact(row[column] for row in frame.collect()) == exact(values)


@pytest.mark.parametrize("time", ["", " 00:00:00"])
@pytest.mark.parametrize("extension, day", [("parquet", "0001-01-01"), ("orc", "1582-10-15")])
def test_spark_reads_the_earliest_day_that_we_write(ingestlab, spark, extension, day, time):
    (ingestlab.folder / "in.csv").write_text(f"n,born\n1,{day}{time}\n")
    ingestlab("convert", "in.csv", f"out.{extension}")
    frame = spark.read.format(extension).load(str(ingestlab.folder / f"out.{extension}"))
    assert frame.selectExpr("CAST(born AS STRING)").first()[0] == day + time


def test_spark_reads_our_nested_parquet(ingestlab, spark):
    (ingestlab.folder / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in NESTED))
    ingestlab("convert", "in.jsonl", "out.parquet")
    assert rows_of(spark.read.parquet(str(ingestlab.folder / "out.parquet"))) == NESTED


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd"])
@pytest.mark.parametrize("extension", ["parquet", "orc"])
def test_spark_reads_each_of_our_codecs(ingestlab, spark, extension, codec):
    rows = [{"id": row["id"], "store": row["store"]} for row in write_sales(ingestlab)]
    ingestlab("convert", "sales.csv", f"out.{extension}", "--codec", codec, "--columns", "id,store")
    assert rows_of(spark.read.format(extension).load(str(ingestlab.folder / f"out.{extension}"))) == rows


@pytest.mark.parametrize("extension", ["parquet", "orc"])
def test_a_spark_filter_loses_none_of_our_rows(ingestlab, spark, extension):
    expected = sum(row["id"] >= 1500 and row["store"] == "Guntur" for row in write_sales(ingestlab))
    ingestlab("convert", "sales.csv", f"out.{extension}")
    frame = spark.read.format(extension).load(str(ingestlab.folder / f"out.{extension}"))
    assert frame.where("id >= 1500 AND store = 'Guntur'").count() == expected


def test_spark_totals_an_imported_folder(ingestlab, spark):
    ingestlab("sqoop", "import", "--connect", SAMPLE, "--table", "orders", "--as-parquetfile")
    frame = spark.read.parquet(str(ingestlab.hdfs / "user" / "student" / "orders"))
    assert tuple(frame.selectExpr("count(*)", "sum(revenue)").first()) == (90, 128_800)


@pytest.mark.parametrize("extension", ["parquet", "orc"])
def test_spark_reads_our_partitioned_folder(ingestlab, spark, extension):
    rows = [{"n": n, "store": name, "year": 2024 + n % 2} for n, name in enumerate(PARTITION_NAMES)]
    pq.write_table(pa.Table.from_pylist(rows), ingestlab.folder / "in.parquet")
    ingestlab("convert", "in.parquet", f"out.{extension}", "--partition-by", "store,year")
    frame = spark.read.format(extension).load(str(ingestlab.folder / f"out.{extension}"))
    assert rows_of(frame.orderBy("n")) == rows


@pytest.mark.parametrize("codec, mode", SEQUENCE_FORMS)
def test_spark_reads_our_sequencefile_in_splits(ingestlab, spark, codec, mode):
    keys, values = zip(*PAIRS, strict=True)
    pq.write_table(pa.table({"key": keys, "value": values}), ingestlab.folder / "in.parquet")
    ingestlab("convert", "in.parquet", "out.seq", "--codec", codec, "--compression", mode)
    assert spark.sparkContext.sequenceFile(str(ingestlab.folder / "out.seq"), minSplits=3).collect() == PAIRS


def test_spark_reads_a_table_in_a_sequencefile_as_json(ingestlab, spark):
    rows = write_sales(ingestlab)
    ingestlab("convert", "sales.csv", "out.seq")
    pairs = spark.sparkContext.sequenceFile(str(ingestlab.folder / "out.seq")).collect()
    assert [(key, json.loads(value, parse_float=Decimal)) for key, value in pairs] == list(enumerate(rows))


def test_spark_reads_packed_files_by_name(ingestlab, spark):
    files = {"a.log": b"one\n", "b.bin": bytes(range(256)), "empty": b""}
    (ingestlab.folder / "small").mkdir()
    for name, content in files.items():
        (ingestlab.folder / "small" / name).write_bytes(content)
    ingestlab("convert", "small", "out.seq", "--pack")
    assert dict(spark.sparkContext.sequenceFile(str(ingestlab.folder / "out.seq")).collect()) == files


@pytest.mark.parametrize(
    "extension, codec",
    [("parquet", codec) for codec in ["none", "snappy", "gzip", "zstd", "lz4"]]
    + [("orc", codec) for codec in ["none", "snappy", "zlib", "zstd", "lz4"]],
)
def test_we_read_every_type_that_spark_writes(ingestlab, spark, extension, codec):
    frame = spark.sql(EVERY_TYPE)
    frame.write.format(extension).save(str(ingestlab.folder / "out"), compression=codec)
    assert_same_rows(printed(ingestlab, "cat", "out"), rows_of(frame))


def test_we_read_a_far_int96_timestamp_inside_a_list(ingestlab, spark):
    frame = spark.sql("SELECT array(TIMESTAMP'9999-12-31 00:00:00') AS ends")
    frame.write.parquet(str(ingestlab.folder / "out"))
    assert printed(ingestlab, "cat", "out") == [{"ends": ["9999-12-31 00:00:00"]}]


@pytest.mark.parametrize("extension", ["parquet", "orc", "json", "csv"])
def test_we_read_sparks_partitioned_folder(ingestlab, spark, extension):
    rows = [{"n": n, "item": f"item {n}", "store": name} for n, name in enumerate(PARTITION_NAMES)]
    frame = spark.createDataFrame(rows, "n LONG, item STRING, store STRING")
    frame.write.partitionBy("store").format(extension).save(str(ingestlab.folder / "out"), header=True)
    assert sorted(printed(ingestlab, "cat", "out"), key=lambda row: row["n"]) == rows


@pytest.mark.parametrize("codec, mode", SEQUENCE_FORMS)
def test_we_read_sparks_sequencefile(ingestlab, spark, codec, mode):
    prefix = "mapreduce.output.fileoutputformat.compress"
    settings = {prefix: str(codec != "none").lower(), f"{prefix}.type": mode.upper()}
    if codec != "none":
        settings[f"{prefix}.codec"] = f"org.apache.hadoop.io.compress.{HADOOP_CODECS[codec]}"
    spark.sparkContext.parallelize(PAIRS, 2).saveAsNewAPIHadoopFile(
        str(ingestlab.folder / "out"),
        "org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat",
        conf=settings,
    )
    assert [(row["key"], row["value"]) for row in printed(ingestlab, "cat", "out")] == PAIRS
