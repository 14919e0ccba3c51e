//! Every type of component that a config can name, each with the function that builds it from its
//! settings.
//!
//! To add a type, write its file and give it a row here. A builder gives `None` if its settings are
//! so wrong that nothing can be built, and it has then reported why.

use super::channel::{self, Storage};
use super::config::{ComponentType, Scope};
use super::interceptor::Action;
use super::selector::Selector;
use super::sink::{self, Drain, Sink, Turns};
use super::source::{self, Source};

pub struct SourceType {
    pub build: fn(&Scope) -> Option<Box<dyn Source>>,
    pub default_batch_size: usize,
}

pub struct ChannelType {
    pub build: fn(&Scope) -> Box<dyn Storage>,
    pub default_capacity: usize,
    pub default_transaction_capacity: usize,
}

pub struct SinkType {
    pub build: fn(&Scope) -> Option<Box<dyn Sink>>,
    /// The key that sets how many events the sink takes at a time. With none, it takes one.
    pub batch_size_key: Option<&'static str>,
    /// The key that says where it writes, for the wiring diagram.
    pub destination_key: Option<&'static str>,
}

pub const SOURCES: &[ComponentType<SourceType>] = &[
    ComponentType::new(
        "TAILDIR",
        "TaildirSource",
        SourceType {
            build: source::taildir::build,
            default_batch_size: 100,
        },
    ),
    ComponentType::new(
        "spooldir",
        "SpoolDirectorySource",
        SourceType {
            build: source::spooldir::build,
            default_batch_size: 100,
        },
    ),
    ComponentType::new(
        "exec",
        "ExecSource",
        SourceType {
            build: source::exec::build,
            default_batch_size: 20,
        },
    ),
    ComponentType::new(
        "netcat",
        "NetcatSource",
        SourceType {
            build: source::netcat::build,
            default_batch_size: 1,
        },
    ),
    ComponentType::new(
        "seq",
        "SequenceGeneratorSource",
        SourceType {
            build: source::seq::build,
            default_batch_size: 1,
        },
    ),
];

pub const CHANNELS: &[ComponentType<ChannelType>] = &[
    ComponentType::new(
        "memory",
        "MemoryChannel",
        ChannelType {
            build: channel::memory::build,
            default_capacity: 100,
            default_transaction_capacity: 100,
        },
    ),
    ComponentType::new(
        "file",
        "FileChannel",
        ChannelType {
            build: channel::file::build,
            default_capacity: 1_000_000,
            default_transaction_capacity: 10_000,
        },
    ),
];

pub const SINKS: &[ComponentType<SinkType>] = &[
    ComponentType::new(
        "hdfs",
        "HDFSEventSink",
        SinkType {
            build: sink::hdfs::build,
            batch_size_key: Some("hdfs.batchSize"),
            destination_key: Some("hdfs.path"),
        },
    ),
    ComponentType::new(
        "file_roll",
        "RollingFileSink",
        SinkType {
            build: sink::file_roll::build,
            batch_size_key: Some("sink.batchSize"),
            destination_key: Some("sink.directory"),
        },
    ),
    ComponentType::new(
        "logger",
        "LoggerSink",
        SinkType {
            build: sink::logger::build,
            batch_size_key: None,
            destination_key: None,
        },
    ),
    ComponentType::new(
        "null",
        "NullSink",
        SinkType {
            build: sink::null::build,
            batch_size_key: Some("batchSize"),
            destination_key: None,
        },
    ),
];

type BuildInterceptor = fn(&Scope) -> Option<Action>;

pub const INTERCEPTORS: &[ComponentType<BuildInterceptor>] = &[
    ComponentType::new("timestamp", "TimestampInterceptor", Action::timestamp),
    ComponentType::new("host", "HostInterceptor", Action::host),
    ComponentType::new("static", "StaticInterceptor", Action::static_header),
    ComponentType::new(
        "regex_extractor",
        "RegexExtractorInterceptor",
        Action::regex_extractor,
    ),
    ComponentType::new(
        "regex_filter",
        "RegexFilteringInterceptor",
        Action::regex_filter,
    ),
    ComponentType::new(
        "search_replace",
        "SearchAndReplaceInterceptor",
        Action::search_replace,
    ),
    ComponentType::new(
        "remove_header",
        "RemoveHeaderInterceptor",
        Action::remove_header,
    ),
];

/// It is given the names of the source's channels too.
type BuildSelector = fn(&Scope, &[&str]) -> Selector;

/// The first is the default.
pub const SELECTORS: &[ComponentType<BuildSelector>] = &[
    ComponentType::new(
        "replicating",
        "ReplicatingChannelSelector",
        Selector::replicating,
    ),
    ComponentType::new(
        "multiplexing",
        "MultiplexingChannelSelector",
        Selector::multiplexing,
    ),
];

/// It is given the group's sinks too, and may put them in order.
type BuildProcessor = fn(&Scope, &mut [Drain]) -> Turns;

/// The first is the default.
pub const SINK_PROCESSORS: &[ComponentType<BuildProcessor>] = &[
    ComponentType::new("default", "DefaultSinkProcessor", Turns::lone_sink),
    ComponentType::new("failover", "FailoverSinkProcessor", Turns::failover),
    ComponentType::new(
        "load_balance",
        "LoadBalancingSinkProcessor",
        Turns::load_balance,
    ),
];
