//! Flags that real Sqoop has and ingestlab does not use. An empty name for the value means that the
//! flag takes none.

/// Flags that only steer Java or Hadoop. They are accepted with a note, so that a course's commands
/// run as typed. A row is the flag, the name of its value, and its help. A tool that has its own
/// flag of the same name keeps its own.
pub const INERT: &[(&str, &str, &str)] = &[
    (
        "driver",
        "CLASS",
        "In Sqoop, it names the Java class that talks to the database",
    ),
    (
        "connection-manager",
        "CLASS",
        "In Sqoop, it names the Java class that writes SQL for the database",
    ),
    (
        "hadoop-home",
        "DIR",
        "In Sqoop, it names the folder where Hadoop is installed",
    ),
    (
        "hadoop-mapred-home",
        "DIR",
        "In Sqoop, it names the folder where MapReduce is installed",
    ),
    (
        "hive-home",
        "DIR",
        "In Sqoop, it names the folder where Hive is installed",
    ),
    (
        "bindir",
        "DIR",
        "In Sqoop, it names the folder for compiled Java code",
    ),
    (
        "outdir",
        "DIR",
        "In Sqoop, it names the folder for generated Java code",
    ),
    (
        "class-name",
        "NAME",
        "In Sqoop, it names the generated Java class",
    ),
    (
        "package-name",
        "NAME",
        "In Sqoop, it names the package of the generated Java class",
    ),
    (
        "jar-file",
        "FILE",
        "In Sqoop, it names a file of Java code that was generated earlier",
    ),
    (
        "mapreduce-job-name",
        "NAME",
        "In Sqoop, it names the job in Hadoop's list of jobs",
    ),
    (
        "fetch-size",
        "N",
        "In Sqoop, it sets how many rows are fetched at a time",
    ),
    (
        "direct-split-size",
        "BYTES",
        "In Sqoop, it sets the file size for --direct",
    ),
    (
        "relaxed-isolation",
        "",
        "In Sqoop, it lets mappers read uncommitted rows",
    ),
    (
        "skip-dist-cache",
        "",
        "In Sqoop, it skips copying Java code to the cluster",
    ),
    (
        "temporary-rootdir",
        "DIR",
        "In Sqoop, it names the folder for temporary files",
    ),
    (
        "throw-on-error",
        "",
        "In Sqoop, it passes an error on as a Java exception",
    ),
    (
        "metadata-transaction-isolation-level",
        "LEVEL",
        "In Sqoop, it sets how the list of columns is read",
    ),
    (
        "oracle-escaping-disabled",
        "true",
        "In Sqoop, it stops names being quoted for Oracle",
    ),
    (
        "escape-mapping-column-names",
        "true",
        "In Sqoop, it turns column names into Java names",
    ),
    (
        "validator",
        "CLASS",
        "In Sqoop, it names the Java class that --validate uses",
    ),
    (
        "validation-threshold",
        "CLASS",
        "In Sqoop, it names the Java class that judges a difference",
    ),
    (
        "validation-failurehandler",
        "CLASS",
        "In Sqoop, it names the Java class that handles a failed check",
    ),
    (
        "meta-connect",
        "JDBC-URL",
        "In Sqoop, it names a shared database of saved jobs",
    ),
    (
        "map-column-java",
        "COLUMN=TYPE",
        "In Sqoop, it sets a type in the generated Java class",
    ),
    ("verbose", "", "In Sqoop, it prints Java's debug log"),
    (
        "conf",
        "FILE",
        "In Sqoop, it names a file of Hadoop settings",
    ),
    ("fs", "URL", "In Sqoop, it names the HDFS server"),
    (
        "jt",
        "HOST:PORT",
        "In Sqoop, it names the server that schedules Hadoop's jobs",
    ),
    (
        "files",
        "A,B",
        "In Sqoop, it copies these files to the cluster",
    ),
    (
        "libjars",
        "A,B",
        "In Sqoop, it copies these Java libraries to the cluster",
    ),
    (
        "archives",
        "A,B",
        "In Sqoop, it unpacks these archives on the cluster",
    ),
];

/// Flags for other systems, which are refused. A row is the flag, the name of its value, and the
/// system.
pub const FOREIGN: &[(&str, &str, &str)] = &[
    ("hbase-table", "VALUE", "HBase"),
    ("column-family", "VALUE", "HBase"),
    ("hbase-row-key", "VALUE", "HBase"),
    ("hbase-create-table", "", "HBase"),
    ("hbase-bulkload", "", "HBase"),
    ("hcatalog-table", "VALUE", "HCatalog"),
    ("hcatalog-database", "VALUE", "HCatalog"),
    ("hcatalog-home", "VALUE", "HCatalog"),
    ("hcatalog-partition-keys", "VALUE", "HCatalog"),
    ("hcatalog-partition-values", "VALUE", "HCatalog"),
    ("hcatalog-storage-stanza", "VALUE", "HCatalog"),
    ("create-hcatalog-table", "", "HCatalog"),
    ("drop-and-create-hcatalog-table", "", "HCatalog"),
    ("accumulo-table", "VALUE", "Accumulo"),
    ("accumulo-column-family", "VALUE", "Accumulo"),
    ("accumulo-row-key", "VALUE", "Accumulo"),
    ("accumulo-visibility", "VALUE", "Accumulo"),
    ("accumulo-create-table", "", "Accumulo"),
    ("accumulo-instance", "VALUE", "Accumulo"),
    ("accumulo-zookeepers", "VALUE", "Accumulo"),
    ("accumulo-user", "VALUE", "Accumulo"),
    ("accumulo-password", "VALUE", "Accumulo"),
    ("accumulo-batch-size", "VALUE", "Accumulo"),
    ("accumulo-max-latency", "VALUE", "Accumulo"),
    ("call", "VALUE", "stored procedures"),
    ("password-alias", "VALUE", "Hadoop's credential store"),
    ("connection-param-file", "VALUE", "JDBC property files"),
];
