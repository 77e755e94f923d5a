//! The functions that the prelude builds its objects on. Each takes the name of a member, and its arguments.

mod order;
mod params;
mod service;
mod spooler;
mod stylesheet;
mod subprocess;
mod task;
mod values;

use std::rc::Rc;
use std::sync::Arc;

use rquickjs::{Ctx, Object};

pub use self::subprocess::Subprocess;
use self::values::{Arguments, Reply, native_function};
use super::script_error;
use super::stage::Stage;
use crate::model::javascript::{Dialect, JavaScript};
use crate::model::task::Failure;

/// Who calls a native function.
struct Caller {
    stage: Rc<Stage>,
    script: Arc<JavaScript>,
}

type Native = fn(&Caller, &str, Arguments) -> Reply;

const NATIVES: [(&str, Native); 7] = [
    ("order", order::call),
    ("params", params::call),
    ("service", service::call),
    ("spooler", spooler::call),
    ("stylesheet", stylesheet::call),
    ("subprocess", subprocess::call),
    ("task", task::call),
];

pub fn object<'js>(
    context: &Ctx<'js>,
    stage: &Rc<Stage>,
    script: &Arc<JavaScript>,
) -> rquickjs::Result<Object<'js>> {
    let object = Object::new(context.clone())?;
    for (name, native) in NATIVES {
        let caller = Caller { stage: stage.clone(), script: script.clone() };
        let function = native_function(context, move |member, arguments| {
            caller.stage.clock().check()?;
            native(&caller, member, arguments)
        })?;
        object.set(name, function)?;
    }
    object.set("propertiesAreMethods", script.dialect == Dialect::Methods)?;
    object.set("hasVendorHabits", script.dialect == Dialect::SpiderMonkey)?;
    Ok(object)
}

fn unknown(member: &str) -> Reply {
    Err(script_error(format_args!("`{member}` is not supported")))
}

fn no_order() -> Failure {
    script_error("The task has no order")
}
