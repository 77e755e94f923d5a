mod allocator;

use std::process::ExitCode;

use self::allocator::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    // SAFETY: no other thread exists yet.
    unsafe { Allocator::configure() };
    jobgate::cli::run()
}
