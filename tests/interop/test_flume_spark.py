"""Hadoop's own reader, by way of PySpark, on the hdfs sink's SequenceFiles."""

import pytest
from flume_agent import numbered
from spark_session import spark  # noqa: F401

pytest_plugins = ["flume_agent"]

STAMP = 1_754_969_400_000


@pytest.mark.parametrize(
    ("write_format", "codec"),
    [("Writable", None), ("Text", None), ("Text", "gzip")]
    + [("Writable", codec) for codec in ("deflate", "gzip", "bzip2", "snappy")],
)
def test_hadoop_reads_the_keys_and_bodies(spark, flume, write_format, codec):  # noqa: F811
    stamp = {"type": "static", "key": "timestamp", "value": STAMP}
    flume.configure(
        source={"interceptors": "i"} | {f"interceptors.i.{key}": value for key, value in stamp.items()},
        sink={"hdfs.fileType": "SequenceFile", "hdfs.writeFormat": write_format, "hdfs.rollCount": 250}
        | ({"hdfs.codeC": codec} if codec else {}),
    )
    flume.feed(1, 420)
    flume.run()
    # More splits than files, so that the reader must find its way by the sync markers.
    pairs = spark.sparkContext.sequenceFile(flume.output.as_uri(), minSplits=5).collect()
    read = [(key, value.encode() if write_format == "Text" else bytes(value)) for key, value in pairs]
    assert sorted(read) == [(STAMP, line) for line in numbered(1, 420)]
