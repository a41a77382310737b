//! Enlarges the stack of the unoptimised wasm, whose frames are many times larger than a release build's.

const DEV_STACK_BYTES: usize = 16 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has_value = |name, expected| std::env::var(name).is_ok_and(|value| value == expected);
    if has_value("CARGO_CFG_TARGET_ARCH", "wasm32") && has_value("PROFILE", "debug") {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size={DEV_STACK_BYTES}");
    }
}
