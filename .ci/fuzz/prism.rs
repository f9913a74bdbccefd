//! No PRISM model or properties file causes a panic. A line `---` separates the two in the input.

#![no_main]

mod reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    reader::fuzz_input("fuzz.prism", bytes, Some("optimal_value(Model, horizon: 2)"));
});
