//! Outgoing calls as they are configured.

pub mod hosts;

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|next: char| next == ',' || next.is_whitespace()).filter(|word| !word.is_empty())
}
