//! `.[key]` as jq has it. jaq takes any value for an object's key, takes no `1.0` for an index, and changes the
//! order of an object's members when an update drops one.

use jaq_core::box_iter::box_once;
use jaq_core::native::{Fun, bome, v};
use jaq_core::path::Opt;
use jaq_core::{Native, ValT, ValX};
use jaq_json::{Error, Num, Rc, Val, ValR};

use super::Data;

/// `_key($key)`: the key in the form that jaq needs, if the input can be indexed with it.
pub fn key(container: Val, key: Val) -> ValR {
    match (&container, &key) {
        (Val::Null | Val::Obj(_), Val::TStr(_))
        | (Val::Null | Val::Arr(_) | Val::TStr(_), Val::Obj(_))
        | (Val::Arr(_), Val::Arr(_)) => Ok(key),
        (Val::Null | Val::Arr(_), Val::Num(Num::Int(_) | Num::BigInt(_))) => Ok(key),
        (Val::Null | Val::Arr(_), Val::Num(number)) => match number.to_string().parse::<f64>() {
            Ok(index) if index.is_finite() => Ok(Val::from(index.floor() as isize)),
            _ => Err(Error::index(container, key)),
        },
        _ => Err(Error::index(container, key)),
    }
}

/// `_member($key)`, which can be read, traced and updated.
pub fn member() -> Fun<Data> {
    let read = Native::<Data>::new(|(mut context, input)| bome(input.index(&context.pop_var())));
    let traced = read.with_paths(|(mut context, (input, path))| {
        let key = context.pop_var();
        box_once(input.index(&key).map(|value| (value, path.cons(key))).map_err(Into::into))
    });
    let updated = traced
        .with_update(|(mut context, input), change| box_once(update(input, context.pop_var(), &change)));
    ("_member", v(1), updated)
}

fn update<'a, I>(container: Val, key: Val, change: impl Fn(Val) -> I) -> ValX<'a, Val>
where
    I: Iterator<Item = ValX<'a, Val>>,
{
    let Val::Obj(mut object) = container else { return container.map_index(&key, Opt::Essential, change) };
    let members = Rc::make_mut(&mut object);
    let old = members.get_mut(&key).map(std::mem::take).unwrap_or_default();
    match change(old).next().transpose()? {
        Some(new) => members.insert(key, new),
        None => members.shift_remove(&key),
    };
    Ok(Val::Obj(object))
}
