//! The C ABI between the module and its JavaScript host.

#![expect(unsafe_code, reason = "imports and unmangled exports have no safe form")]

use serde_json::{Value as Json, json};

use crate::commands::run_request;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Writes the request, which has `length` bytes, at `pointer`.
    fn read_request(pointer: *mut u8, length: usize);
    /// Reads a message of `length` bytes at `pointer`.
    fn write_message(pointer: *const u8, length: usize);
}

pub fn send_message(message: &Json) {
    let text = message.to_string();
    // SAFETY: the host only reads the given range, which `text` owns until the call returns.
    unsafe { write_message(text.as_ptr(), text.len()) }
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn handle_request(length: usize) {
    std::panic::set_hook(Box::new(|panic| {
        send_message(&json!({ "type": "panic", "message": panic.to_string() }));
    }));
    let mut bytes = vec![0; length];
    // SAFETY: the host only writes the given range, which `bytes` owns.
    unsafe { read_request(bytes.as_mut_ptr(), length) }
    run_request(&serde_json::from_slice(&bytes).expect("the request matches the protocol"));
}
