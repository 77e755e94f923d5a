//! Writes values as jq does: always as valid JSON, and numbers that were read as they were spelt.

use std::io;

use jaq_json::{Num, Val};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Error, syntax};

pub struct Written<'a>(pub &'a Val);

impl Written<'_> {
    pub fn compact(&self, limit: usize) -> Result<String, Error> {
        bounded(limit, |output| serde_json::to_writer(output, self))
    }

    pub fn pretty(&self, limit: usize) -> Result<String, Error> {
        bounded(limit, |output| serde_json::to_writer_pretty(output, self))
    }
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Val::Null => serializer.serialize_unit(),
            Val::Bool(value) => serializer.serialize_bool(*value),
            Val::Num(Num::Int(number)) => number.serialize(serializer),
            Val::Num(Num::Float(number)) => number.clamp(f64::MIN, f64::MAX).serialize(serializer),
            Val::Num(number) => match RawValue::from_string(number.to_string()) {
                Ok(digits) => digits.serialize(serializer),
                // jq's own literals include `1.` and `01.5`.
                Err(_) => number.to_string().parse::<f64>().ok().serialize(serializer),
            },
            Val::TStr(text) | Val::BStr(text) => serializer.serialize_str(&String::from_utf8_lossy(text)),
            Val::Arr(items) => serializer.collect_seq(items.iter().map(Written)),
            Val::Obj(members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (Written(key), Written(value))))
            }
        }
    }
}

fn bounded(
    limit: usize,
    write: impl FnOnce(&mut Bounded) -> serde_json::Result<()>,
) -> Result<String, Error> {
    let mut output = Bounded { bytes: Vec::new(), limit };
    write(&mut output).map_err(|error| if error.is_io() { Error::Size(limit) } else { syntax(error) })?;
    String::from_utf8(output.bytes).map_err(|_| Error::Encoding)
}

struct Bounded {
    bytes: Vec<u8>,
    limit: usize,
}

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > self.limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
