//! Finds where an XML command ends in a stream, looking at each byte once.
//!
//! An XML parser would want the whole document, or text in a known encoding. This needs only the markup,
//! which is the same in UTF-8 and in every extension of ASCII.

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("this port takes HTTP, or XML commands in UTF-8 or ISO-8859-1, and this is neither")]
    NotXml,
    #[error("a DOCTYPE is not allowed")]
    Doctype,
}

#[derive(Clone, Copy, Debug, Default)]
enum State {
    #[default]
    Text,
    /// After `<`.
    Opened,
    /// After `<!`.
    Declaration,
    StartTag {
        after_slash: bool,
    },
    Quoted(u8),
    EndTag,
    /// A comment, CDATA section or instruction, which ends with `needed` marks and a `>`.
    Section {
        mark: u8,
        needed: u8,
        seen: u8,
    },
    /// Before the second dash of `<!--`.
    CommentOpening,
}

/// For one command.
#[derive(Debug, Default)]
pub struct Framer {
    state: State,
    depth: usize,
}

impl Framer {
    /// If the root element closes in this chunk, returns how many of its bytes belong to the command.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<Option<usize>, Error> {
        for (at, &byte) in chunk.iter().enumerate() {
            let closes_element =
                byte == b'>' && matches!(self.state, State::EndTag | State::StartTag { after_slash: true });
            self.state = self.next(byte)?;
            if closes_element {
                self.depth -= 1;
                if self.depth == 0 {
                    return Ok(Some(at + 1));
                }
            }
        }
        Ok(None)
    }

    fn next(&mut self, byte: u8) -> Result<State, Error> {
        let section = |mark, needed| State::Section { mark, needed, seen: 0 };
        let outside_root = self.depth == 0;
        Ok(match (self.state, byte) {
            (State::Text, b'<') => State::Opened,
            // Skipping it would let a web page smuggle a command behind the head of an odd HTTP request.
            (State::Text, _)
                if outside_root && !byte.is_ascii_whitespace() && !BYTE_ORDER_MARK.contains(&byte) =>
            {
                return Err(Error::NotXml);
            }
            (State::Text, _) => State::Text,

            (State::Opened, b'?') => section(b'?', 1),
            (State::Opened, b'!') => State::Declaration,
            (State::Opened, b'/') if !outside_root => State::EndTag,
            (State::Opened, b'/' | b'>' | 0) => return Err(Error::NotXml),
            (State::Opened, _) => {
                self.depth += 1;
                State::StartTag { after_slash: false }
            }

            (State::Declaration, b'-') => State::CommentOpening,
            (State::Declaration, b'[') => section(b']', 2),
            (State::Declaration, _) => return Err(Error::Doctype),
            (State::CommentOpening, _) => section(b'-', 2),

            (State::StartTag { .. } | State::EndTag, b'>') => State::Text,
            (State::StartTag { .. }, b'"' | b'\'') => State::Quoted(byte),
            (State::StartTag { .. }, _) => State::StartTag { after_slash: byte == b'/' },
            (State::Quoted(quote), _) if byte == quote => State::StartTag { after_slash: false },
            (State::Quoted(_) | State::EndTag, _) => self.state,

            (State::Section { needed, seen, .. }, b'>') if seen == needed => State::Text,
            (State::Section { mark, needed, seen }, _) => {
                State::Section { mark, needed, seen: if byte == mark { needed.min(seen + 1) } else { 0 } }
            }
        })
    }
}
