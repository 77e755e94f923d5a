//! Numbers as they are written, since a float confuses large ids.

use std::cmp::Ordering;

/// Enough for any `double` that a JSON client writes with an exponent.
const MOST_SHIFT: u64 = 400;

/// 0.`digits` × 10^`point`.
pub struct Decimal {
    has_minus: bool,
    /// With the zeros at its end, but none in front.
    digits: String,
    point: i64,
    /// As it was written.
    exponent: i64,
}

impl Decimal {
    /// `12`, `-0.50`, `+.5` or `1e3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent = i64::from(exponent.parse::<i32>().ok()?);
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = all.trim_start_matches('0').to_owned();
        let point = exponent + digits.len() as i64 - fraction.len() as i64;
        Some(Self { has_minus: mantissa.starts_with('-'), digits, point, exponent })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let [own, others] = [self, other].map(|number| (number.point, number.digits.trim_end_matches('0')));
        self.sign().cmp(&other.sign()).then(match self.sign() {
            0 => Ordering::Equal,
            1 => own.cmp(&others),
            _ => others.cmp(&own),
        })
    }

    /// With no `+`, no exponent and no leading zero, which a shell takes for octal. The fraction keeps its zeros.
    /// `None` if the exponent is so large that a few characters would become very many.
    pub fn to_plain(&self) -> Option<String> {
        if self.exponent.unsigned_abs() > MOST_SHIFT {
            return None;
        }
        let zeros = |count: i64| "0".repeat(usize::try_from(count).unwrap_or(0));
        let padded =
            [&*zeros(-self.point), &self.digits, &zeros(self.point - self.digits.len() as i64)].concat();
        let (whole, fraction) = padded.split_at(usize::try_from(self.point).unwrap_or(0));
        let sign = if self.sign() < 0 { "-" } else { "" };
        let whole = if self.point > 0 && self.sign() != 0 { whole } else { "0" };
        Some([sign, whole, if fraction.is_empty() { "" } else { "." }, fraction].concat())
    }

    fn sign(&self) -> i8 {
        match self.has_minus {
            _ if self.digits.is_empty() => 0,
            true => -1,
            false => 1,
        }
    }
}
