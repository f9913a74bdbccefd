//! Makes the linker write indices in their shortest encoding, which shrinks the download.

fn main() {
    // The linker accepts the option only for a stripped module.
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rustc-link-arg-cdylib=--compress-relocations");
    }
}
