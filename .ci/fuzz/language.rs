//! No problem file causes a panic.

#![no_main]

mod reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    reader::fuzz_input("fuzz.rlp", bytes, None);
});
