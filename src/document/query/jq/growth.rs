//! Proves that an expression's work is in proportion to its input. Whatever is not listed has no proof.

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Term};
use jaq_core::ops::Math;
use jaq_core::path::{Part, Path};

const MOST: usize = 256;
/// Every value takes at least this many bytes, so a literal counts in these.
const VALUE_BYTES: usize = 16;

/// Neither the work nor all outputs together exceed `factor` times the input's size.
#[derive(Clone, Copy)]
struct Cost {
    factor: usize,
    /// There is at most one output, so an operator forms no product of outputs.
    is_single: bool,
}

const UNIT: Cost = Cost { factor: 1, is_single: true };

impl Cost {
    fn beside(self, other: Self) -> Self {
        Self { factor: self.factor + other.factor, is_single: self.is_single && other.is_single }
    }

    fn then(self, next: Self) -> Self {
        Self { factor: self.factor * next.factor, is_single: self.is_single && next.is_single }
    }
}

pub fn of(term: &Term<&str>) -> Option<usize> {
    cost(term).map(|cost| cost.factor)
}

fn cost(term: &Term<&str>) -> Option<Cost> {
    let cost = match term {
        Term::Id | Term::Arr(None) => UNIT,
        Term::Num(digits) => literal(digits),
        Term::Str(None, parts) => sum(parts.iter().map(string_part))?,
        Term::Arr(Some(items)) => Cost { is_single: true, ..UNIT.beside(cost(items)?) },
        Term::Obj(members) => sum(members.iter().map(|(key, value)| member(key, value.as_ref())))?,
        Term::Neg(inner) | Term::TryCatch(inner, None) => cost(inner)?,
        Term::Path(start, path) => cost(start)?.then(steps(path)?),
        Term::BinOp(left, operator, right) => operation(cost(left)?, operator, cost(right)?)?,
        Term::IfThenElse(branches, otherwise) => {
            let branches = branches.iter().map(|(test, then)| Some(single(test)?.beside(cost(then)?)));
            sum(branches.chain(otherwise.as_deref().map(cost)))?
        }
        Term::Call(name, arguments) => call(name, arguments)?,
        _ => return None,
    };
    (cost.factor <= MOST).then_some(cost)
}

fn single(term: &Term<&str>) -> Option<Cost> {
    cost(term).filter(|cost| cost.is_single)
}

fn sum(mut costs: impl Iterator<Item = Option<Cost>>) -> Option<Cost> {
    costs.try_fold(UNIT, |sum, cost| Some(sum.beside(cost?)))
}

fn literal(text: &str) -> Cost {
    Cost { factor: 1 + text.len() / VALUE_BYTES, ..UNIT }
}

fn string_part(part: &StrPart<&str, Term<&str>>) -> Option<Cost> {
    match part {
        StrPart::Str(text) => Some(literal(text)),
        StrPart::Char(_) => Some(UNIT),
        StrPart::Term(term) => Some(single(term)?.then(call("tostring", &[])?)),
    }
}

fn member(key: &Term<&str>, value: Option<&Term<&str>>) -> Option<Cost> {
    Some(single(key)?.beside(value.map_or(Some(UNIT), single)?))
}

/// An index that depends on the input would be used again for each output before it.
fn steps(path: &Path<Term<&str>>) -> Option<Cost> {
    let mut cost = UNIT;
    for (part, _) in &path.0 {
        match part {
            Part::Range(None, None) => cost.is_single = false,
            Part::Range(from, to) if from.iter().chain(to).all(is_constant) => {}
            Part::Index(index) if is_constant(index) => {}
            _ => return None,
        }
    }
    Some(cost)
}

fn is_constant(term: &Term<&str>) -> bool {
    match term {
        Term::Num(_) => true,
        Term::Neg(inner) => is_constant(inner),
        Term::Str(None, parts) => !parts.iter().any(|part| matches!(part, StrPart::Term(_))),
        _ => false,
    }
}

fn operation(left: Cost, operator: &BinaryOp<&str>, right: Cost) -> Option<Cost> {
    let both = left.beside(right);
    match operator {
        BinaryOp::Pipe(None) => Some(left.then(right)),
        BinaryOp::Comma => Some(Cost { is_single: false, ..both }),
        BinaryOp::Alt => Some(both),
        BinaryOp::And | BinaryOp::Or | BinaryOp::Cmp(_) | BinaryOp::Math(Math::Add) => {
            both.is_single.then_some(both)
        }
        _ => None,
    }
}

fn call(name: &str, arguments: &[Term<&str>]) -> Option<Cost> {
    match (name, arguments) {
        (
            "null" | "true" | "false" | "empty" | "not" | "type" | "length" | "values" | "first" | "last",
            [],
        ) => Some(UNIT),
        ("keys" | "keys_unsorted" | "reverse" | "ascii_downcase" | "ascii_upcase", []) => Some(UNIT),
        ("tostring" | "tojson" | "to_entries", []) => Some(Cost { factor: 6, ..UNIT }),
        ("select" | "has" | "startswith" | "endswith", [argument]) => Some(UNIT.beside(single(argument)?)),
        ("map" | "first", [each]) => Some(Cost { is_single: true, ..UNIT.beside(cost(each)?) }),
        _ => None,
    }
}
