#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| querywright::fuzz::read_input(data));
