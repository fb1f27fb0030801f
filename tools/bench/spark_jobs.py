"""Core jobs as native Spark DataFrame queries. Usage: spark-submit spark_jobs.py JOB INPUT OUTPUT"""

import sys

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f


def wordcount(spark: SparkSession, folder: str) -> DataFrame:
    words = spark.read.text(folder).select(f.explode(f.split("value", " ")).alias("word"))
    return words.groupBy("word").count().orderBy("word")


def dedupe(spark: SparkSession, folder: str) -> DataFrame:
    return spark.read.text(folder).distinct().orderBy("value")


def average(spark: SparkSession, folder: str) -> DataFrame:
    scores = spark.read.csv(folder, schema="name STRING, score DOUBLE", sep=" ", quote="")
    return scores.groupBy("name").avg("score").orderBy("name")


QUERIES = {query.__name__: query for query in (wordcount, dedupe, average)}

if __name__ == "__main__":
    job, source, output = sys.argv[1:]
    with SparkSession.builder.getOrCreate() as session:
        rows = QUERIES[job](session, source)
        rows.select(f.concat_ws("\t", *(rows[name] for name in rows.columns))).write.text(output, lineSep="\n")
