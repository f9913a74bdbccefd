//! No file in Cassandra's format causes a panic.

#![no_main]

mod reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    reader::fuzz_input("fuzz.pomdp", bytes, Some("optimal_value(Model, horizon: 2)"));
});
