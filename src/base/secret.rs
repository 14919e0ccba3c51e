//! Keeps passwords out of everything that is printed.

use std::sync::LazyLock;

use regex::Regex;

/// A password as a URL parameter, as `user:password@`, and as Oracle's `user/password@`.
static IN_URL: LazyLock<Regex> = LazyLock::new(|| {
    let as_parameter = r"(?i-u:([?&;](?:ssl)?(?:password|passwd|pwd)=))[^&\s]*";
    let before_host = r"(://[^/:@\s]*:)\S*(@)";
    let in_oracle_url = r"(:thin:[^/@\s]*/)\S*(@)";
    Regex::new(&[as_parameter, before_host, in_oracle_url].join("|")).expect("a fixed pattern")
});

pub fn redact(text: &str) -> String {
    if !text.contains(['@', '=']) {
        return text.to_string();
    }
    IN_URL
        .replace_all(text, "${1}${2}${4}***${3}${5}")
        .into_owned()
}
