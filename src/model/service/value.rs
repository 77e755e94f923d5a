//! The types of a contract's parameters. Each value has one spelling by the time that a job sees it.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use crate::model::decimal::Decimal;

const DAY: &str = "([0-9]{4}-[0-9]{2}-[0-9]{2})";
const TIME: &str = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?";
const ZONE: &str = "(?:[Zz]|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])?";

static DATE: LazyLock<Regex> = LazyLock::new(|| compile(&format!("^{DAY}{ZONE}$")));
static DATE_TIME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("^{DAY}[Tt]{TIME}{ZONE}$")));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    String,
    Integer,
    Decimal,
    Boolean,
    Date,
    DateTime,
}

impl ValueType {
    pub const ALL: [Self; 6] =
        [Self::String, Self::Integer, Self::Decimal, Self::Boolean, Self::Date, Self::DateTime];

    /// In the configuration, and in XML Schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Decimal => "decimal",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::DateTime => "dateTime",
        }
    }

    /// In JSON Schema.
    pub fn json_name(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Decimal => "number",
            Self::Boolean => "boolean",
            Self::String | Self::Date | Self::DateTime => "string",
        }
    }

    pub fn is_json_string(self) -> bool {
        self.json_name() == "string"
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Integer => "an integer, such as 42",
            Self::Decimal => "a decimal number, such as 4.25",
            Self::Boolean => "a boolean: true or false",
            Self::Date => "a date, such as 2030-12-31",
            Self::DateTime => "a dateTime, such as 2030-12-31T23:59:00Z",
        }
    }

    /// The value in the spelling that XML Schema, JSON and a shell read alike, if it is of this type.
    pub fn canonical(self, text: &str) -> Option<Cow<'_, str>> {
        let word = text.trim_ascii();
        match self {
            Self::String => Some(text.into()),
            Self::Integer if word.contains(['.', 'e', 'E']) => None,
            Self::Integer | Self::Decimal => Decimal::parse(word)?.to_plain().map(Cow::Owned),
            Self::Boolean => match word {
                "true" | "1" => Some("true".into()),
                "false" | "0" => Some("false".into()),
                _ => None,
            },
            Self::Date => day_of(&DATE, word).map(Cow::Borrowed),
            Self::DateTime => day_of(&DATE_TIME, word).map(|_| word.to_ascii_uppercase().into()),
        }
    }
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// The day with which the text begins, if it has that form and the calendar has that day.
fn day_of<'a>(form: &Regex, text: &'a str) -> Option<&'a str> {
    let day = text.get(.."YYYY-MM-DD".len()).filter(|_| form.is_match(text))?;
    day.parse::<Date>().ok().map(|_| day)
}
