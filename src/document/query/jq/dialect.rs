//! Rewrites an expression where jaq would give another result than jq.
//!
//! jq has one kind of number, so `4 / 2` is `2`; an assignment makes the objects on its way; and keys
//! must suit what they index.

use std::mem::take;

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern, Term};
use jaq_core::ops::Math;
use jaq_core::path::{Opt, Part, Path};

type Tree<'s> = Term<&'s str>;

const OPERAND: &str = "$_operand";
const FLOAT_FUNCTIONS: [&str; 17] = [
    "sqrt",
    "cbrt",
    "pow",
    "pow10",
    "exp",
    "exp2",
    "exp10",
    "log",
    "log2",
    "log10",
    "fabs",
    "trunc",
    "rint",
    "nearbyint",
    "fmin",
    "fmax",
    "fmod",
];

pub fn adapt(tree: &mut Tree<'_>) {
    let mut has_updates = false;
    visit(tree, &mut |term| has_updates |= matches!(term, Term::BinOp(_, BinaryOp::Update, _)));
    visit(tree, &mut |term| *term = adapted(take(term), has_updates));
}

fn adapted(term: Tree<'_>, has_updates: bool) -> Tree<'_> {
    match term {
        Term::BinOp(left, operator, right) => operation(*left, operator, *right),
        Term::Call(name, _) if FLOAT_FUNCTIONS.contains(&name) => then_call(term, "_whole"),
        Term::Neg(inner) if !matches!(*inner, Term::Num(digits) if digits.parse::<f64>() != Ok(0.0)) => {
            then_call(*inner, "_negative")
        }
        Term::Path(start, path) => {
            path.0.into_iter().fold(*start, |container, (part, opt)| step(container, part, opt, has_updates))
        }
        Term::Obj(members) => Term::Obj(members.into_iter().map(member).collect()),
        other => other,
    }
}

/// jaq's own step is quicker, and serves where it gives the same.
fn step<'s>(container: Tree<'s>, part: Part<Tree<'s>>, opt: Opt, has_updates: bool) -> Tree<'s> {
    let bound = |bound: Option<Tree<'s>>| bound.unwrap_or(Term::Call("null", Vec::new()));
    let key = match part {
        Part::Index(key) if has_updates || !matches!(key, Term::Str(..)) => key,
        Part::Range(from, to) if from.is_some() || to.is_some() => {
            Term::Call("_slice", vec![bound(from), bound(to)])
        }
        part => return Term::Path(Box::new(container), Path(vec![(part, opt)])),
    };
    Term::Call(if matches!(opt, Opt::Optional) { "_try_at" } else { "_at" }, vec![container, key])
}

fn member<'s>((key, value): (Tree<'s>, Option<Tree<'s>>)) -> (Tree<'s>, Option<Tree<'s>>) {
    let is_computed = value.is_some() && !matches!(key, Term::Str(..));
    (if is_computed { then_call(key, "_name") } else { key }, value)
}

fn operation<'s>(left: Tree<'s>, operator: BinaryOp<&'s str>, right: Tree<'s>) -> Tree<'s> {
    let operand = Term::Var(OPERAND);
    let with_operand = |right, body| binary(right, BinaryOp::Pipe(Some(Pattern::Var(OPERAND))), body);
    match operator {
        BinaryOp::Math(operator) => arithmetic(left, operator, right),
        BinaryOp::Pipe(Some(Pattern::Arr(_))) => binary(then_call(left, "_list"), operator, right),
        BinaryOp::Update => update(left, right),
        BinaryOp::Assign => with_operand(right, update(left, operand)),
        BinaryOp::UpdateAlt => with_operand(right, update(left, binary(Term::Id, BinaryOp::Alt, operand))),
        BinaryOp::UpdateMath(operator) => {
            with_operand(right, update(left, arithmetic(Term::Id, operator, operand)))
        }
        operator => binary(left, operator, right),
    }
}

fn arithmetic<'s>(left: Tree<'s>, operator: Math, right: Tree<'s>) -> Tree<'s> {
    let (left, right) = match operator {
        Math::Mul => return Term::Call("_product", vec![left, right]),
        Math::Div => (left, then_call(right, "_divisor")),
        Math::Rem => (then_call(left, "_integer"), then_call(right, "_integer")),
        _ => (left, right),
    };
    then_call(binary(left, BinaryOp::Math(operator), right), "_whole")
}

fn update<'s>(paths: Tree<'s>, change: Tree<'s>) -> Tree<'s> {
    Term::Call("_update", vec![paths, change])
}

fn then_call<'s>(term: Tree<'s>, name: &'s str) -> Tree<'s> {
    binary(term, BinaryOp::Pipe(None), Term::Call(name, Vec::new()))
}

fn binary<'s>(left: Tree<'s>, operator: BinaryOp<&'s str>, right: Tree<'s>) -> Tree<'s> {
    Term::BinOp(Box::new(left), operator, Box::new(right))
}

/// Each term after those inside it.
pub fn visit<'s>(term: &mut Tree<'s>, each: &mut impl FnMut(&mut Tree<'s>)) {
    for inner in inner_terms(term) {
        visit(inner, each);
    }
    each(term);
}

fn inner_terms<'t, 's>(term: &'t mut Tree<'s>) -> Vec<&'t mut Tree<'s>> {
    match term {
        Term::Id | Term::Recurse | Term::Num(_) | Term::Break(_) | Term::Var(_) | Term::Arr(None) => {
            Vec::new()
        }
        Term::Arr(Some(inner)) | Term::Neg(inner) | Term::Label(_, inner) => vec![inner],
        Term::Str(_, parts) => parts.iter_mut().filter_map(interpolated).collect(),
        Term::Obj(members) => {
            members.iter_mut().flat_map(|(key, value)| [key].into_iter().chain(value)).collect()
        }
        Term::BinOp(left, BinaryOp::Pipe(Some(pattern)), right) => {
            keys(pattern).into_iter().chain([&mut **left, right]).collect()
        }
        Term::BinOp(left, _, right) => vec![left, right],
        Term::Fold(_, items, pattern, rest) => {
            keys(pattern).into_iter().chain([&mut **items]).chain(rest).collect()
        }
        Term::TryCatch(body, handler) => [&mut **body].into_iter().chain(handler.as_deref_mut()).collect(),
        Term::IfThenElse(branches, otherwise) => branches
            .iter_mut()
            .flat_map(|(test, then)| [test, then])
            .chain(otherwise.as_deref_mut())
            .collect(),
        Term::Def(definitions, body) => {
            definitions.iter_mut().map(|definition| &mut definition.body).chain([&mut **body]).collect()
        }
        Term::Call(_, arguments) => arguments.iter_mut().collect(),
        Term::Path(start, path) => {
            path.0.iter_mut().flat_map(|(part, _)| indices(part)).chain([&mut **start]).collect()
        }
    }
}

fn interpolated<'t, 's>(part: &'t mut StrPart<&'s str, Tree<'s>>) -> Option<&'t mut Tree<'s>> {
    if let StrPart::Term(term) = part { Some(term) } else { None }
}

fn indices<'t, 's>(part: &'t mut Part<Tree<'s>>) -> Vec<&'t mut Tree<'s>> {
    match part {
        Part::Index(index) => vec![index],
        Part::Range(from, to) => from.iter_mut().chain(to).collect(),
    }
}

fn keys<'t, 's>(pattern: &'t mut Pattern<&'s str>) -> Vec<&'t mut Tree<'s>> {
    match pattern {
        Pattern::Var(_) => Vec::new(),
        Pattern::Arr(items) => items.iter_mut().flat_map(keys).collect(),
        Pattern::Obj(members) => {
            members.iter_mut().flat_map(|(key, inner)| keys(inner).into_iter().chain([key])).collect()
        }
    }
}
