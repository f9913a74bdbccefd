//! rlproof as a WebAssembly module. The host passes one JSON request, and receives a stream of JSON
//! messages. `src/protocol.ts` declares their types.

mod commands;
mod host;
mod messages;
mod request;
