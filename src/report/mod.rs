pub mod escape;
mod table;
pub use table::Table;
pub fn shown(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(t) => t.clone(),
        v => crate::words::grouped(v),
    }
}
