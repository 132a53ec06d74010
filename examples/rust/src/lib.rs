//! A Rust program on LiteSeal's runtime, which provides the start-up code, the trap handler and libc.
#![no_std]

use core::ffi::{c_int, c_void};
use core::fmt::{self, Write};
use core::panic::PanicInfo;

unsafe extern "C" {
    fn write(descriptor: c_int, buffer: *const c_void, length: usize) -> isize;
    safe fn abort() -> !;
}

struct FileDescriptor(c_int);

const STDOUT: c_int = 1;
const STDERR: c_int = 2;

impl Write for FileDescriptor {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut remaining = text.as_bytes();
        while !remaining.is_empty() {
            // SAFETY: `remaining` is valid for reads of its length.
            let result = unsafe { write(self.0, remaining.as_ptr().cast(), remaining.len()) };
            remaining = &remaining[usize::try_from(result).map_err(|_| fmt::Error)?..];
        }
        Ok(())
    }
}

#[panic_handler]
fn handle_panic(info: &PanicInfo) -> ! {
    let _ = writeln!(FileDescriptor(STDERR), "{info}");
    abort()
}

fn is_prime(number: u32) -> bool {
    number >= 2 && (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor))
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let prime_count = (0..1000).filter(|&number| is_prime(number)).count();
    let result = writeln!(FileDescriptor(STDOUT), "{prime_count} primes below 1000");
    result.is_err().into()
}
