//! The functions that an expression can call. None reaches the environment, other input or a file.

use std::sync::LazyLock;

use foldhash::HashSet;
use jaq_core::RunPtr;
use jaq_core::load::parse::{Def, Term};
use jaq_core::native::{self, Fun, bome, unary, v};
use jaq_json::{Num, Rc, Val, ValR};

use super::{Data, dialect, indexing, patterns};
use crate::document::json::{Written, negative_zero};

/// Beyond this a float has no last digit.
const LARGEST_WHOLE: f64 = 9_007_199_254_740_992.0;

struct Definition {
    tree: Def<&'static str>,
    calls: Vec<&'static str>,
}

/// A definition sees, and hides, those before it.
static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let ours = jaq_core::load::parse(include_str!("library.jq"), |parser| parser.defs());
    let all = jaq_core::defs()
        .chain(jaq_std::defs())
        .chain(jaq_json::defs())
        .chain(ours.expect("library.jq parses"));
    all.map(|mut tree| Definition { calls: calls(&mut tree.body), tree }).collect()
});

/// Only those that the expression needs: all of them would cost each expression time and memory.
pub fn definitions_for<'s>(expression: &mut Term<&'s str>) -> Vec<Def<&'s str>> {
    let mut wanted: HashSet<&str> = calls(expression).into_iter().collect();
    let mut needed = Vec::new();
    for definition in DEFINITIONS.iter().rev() {
        if wanted.contains(definition.tree.name) {
            wanted.extend(&definition.calls);
            needed.push(definition.tree.clone());
        }
    }
    needed.reverse();
    needed
}

fn calls<'s>(tree: &mut Term<&'s str>) -> Vec<&'s str> {
    let mut names = Vec::new();
    dialect::visit(tree, &mut |term| {
        if let Term::Call(name, _) | Term::Str(Some(name), _) = term {
            names.push(*name);
        }
    });
    names
}

pub fn natives() -> impl Iterator<Item = Fun<Data>> {
    let ours: [native::Filter<RunPtr<Data>>; 6] = [
        ("_key", v(1), |call| unary(call, indexing::key)),
        ("_pieces", v(2), |(mut context, input)| {
            let (flags, pattern) = (context.pop_var(), context.pop_var());
            bome(patterns::pieces(&input, &pattern, &flags))
        }),
        ("tojson", v(0), |call| bome(to_json(&call.1))),
        ("_whole", v(0), |call| bome(Ok(whole(call.1)))),
        ("_without", v(1), |call| unary(call, |object, key| Ok(without(object, &key)))),
        ("_make_room", v(1), |call| unary(call, make_room)),
    ];
    let theirs = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    let ours = ours.map(native::run::<Data>).into_iter().chain([indexing::member()]);
    theirs.filter(|(name, ..)| !matches!(*name, "env" | "tojson")).chain(ours)
}

/// jaq's own writes `NaN` and `Infinity`, which are not JSON.
fn to_json(value: &Val) -> ValR {
    Written(value).compact(usize::MAX).map(Val::from).map_err(jaq_json::Error::str)
}

fn whole(value: Val) -> Val {
    match value {
        Val::Num(Num::Float(number)) if number == 0.0 && number.is_sign_negative() => negative_zero(),
        Val::Num(Num::Float(number)) if number.fract() == 0.0 && number.abs() <= LARGEST_WHOLE => {
            Val::from(number as isize)
        }
        other => other,
    }
}

/// Keeps the order of the other members.
fn without(mut object: Val, key: &Val) -> Val {
    if let Val::Obj(members) = &mut object {
        Rc::make_mut(members).shift_remove(key);
    }
    object
}

/// Makes the objects and arrays that these paths lead through.
fn make_room(mut root: Val, paths: Val) -> ValR {
    for path in items(&paths) {
        items(path).iter().try_fold(&mut root, room_at);
    }
    Ok(root)
}

fn room_at<'v>(value: &'v mut Val, key: &Val) -> Option<&'v mut Val> {
    match (&*value, key) {
        (Val::Null, Val::TStr(_)) => *value = Val::Obj(Rc::default()),
        (Val::Null, Val::Num(_)) => *value = Val::Arr(Rc::default()),
        _ => {}
    }
    match (value, key) {
        (Val::Obj(members), Val::TStr(_)) => Some(Rc::make_mut(members).entry(key.clone()).or_default()),
        (Val::Arr(items), Val::Num(Num::Int(index))) => {
            let items = Rc::make_mut(items);
            let index = usize::try_from(*index).ok().or_else(|| items.len().checked_add_signed(*index))?;
            items.resize(items.len().max(index + 1), Val::Null);
            items.get_mut(index)
        }
        _ => None,
    }
}

fn items(array: &Val) -> &[Val] {
    if let Val::Arr(items) = array { items } else { &[] }
}
