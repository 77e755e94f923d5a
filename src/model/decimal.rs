//! Compares numbers as they are written, since a float confuses large ids.

use std::cmp::Ordering;

/// `sign` × 0.`digits` × 10^`exponent`, with no zero at either end of the digits.
pub struct Decimal {
    sign: i8,
    exponent: i64,
    digits: String,
}

impl Decimal {
    /// `12`, `-0.50`, `+.5` or `1e3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = format!("{whole}{fraction}");
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = all.trim_start_matches('0');
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + digits.len() as i64 - fraction.len() as i64;
        let sign = if mantissa.starts_with('-') { -1 } else { 1 };
        Some(match digits.trim_end_matches('0') {
            "" => Self { sign: 0, exponent: 0, digits: String::new() },
            digits => Self { sign, exponent, digits: digits.to_owned() },
        })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let magnitude = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { magnitude.reverse() } else { magnitude })
    }
}
