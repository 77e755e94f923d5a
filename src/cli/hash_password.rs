//! `jobgate hash-password`. The password is no argument, since other users can read those.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use argon2::Argon2;
use argon2::password_hash::PasswordHasher;
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};

use super::Exit;

pub fn run() -> Exit {
    let line = if io::stdin().is_terminal() { ask_unseen()? } else { read_line()? };
    let password = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    if password.is_empty() {
        return Err("the password is empty; give it as the first line of stdin".into());
    }
    println!("{}", Argon2::default().hash_password(password.as_bytes())?);
    Ok(ExitCode::SUCCESS)
}

fn read_line() -> io::Result<String> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    Ok(line)
}

fn ask_unseen() -> io::Result<String> {
    let usual = tcgetattr(io::stdin())?;
    let mut unseen = usual.clone();
    unseen.local_flags.remove(LocalFlags::ECHO);
    unseen.local_flags.insert(LocalFlags::ECHONL);
    tcsetattr(io::stdin(), SetArg::TCSANOW, &unseen)?;
    eprint!("Password: ");
    let line = read_line();
    tcsetattr(io::stdin(), SetArg::TCSANOW, &usual)?;
    line
}
