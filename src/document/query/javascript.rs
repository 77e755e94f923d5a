//! A JavaScript expression over `payload` and `response`.

use std::time::Instant;

use rquickjs::{Function, Value};

use super::matches::Collector;
use super::{Bounds, Error, Input, child};
use crate::document::javascript::{self, Runtime};

/// Integers that a number cannot hold travel as BigInt, so that they keep their digits.
const READ: &str = r"json => !/\d{16}/.test(json) ? JSON.parse(json) : JSON.parse(json, (_, value, context) =>
    typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(context.source)
        ? BigInt(context.source) : value)";
const WRITE: &str = "result => JSON.stringify(result, (_, value) =>
    typeof value === 'bigint' ? JSON.rawJSON(String(value)) : value)";
const CHECK_MEMORY: usize = 16 << 20;

pub fn check(script: &str) -> Result<(), Error> {
    let runtime = Runtime::new(CHECK_MEMORY).map_err(Error::new)?;
    runtime.compile(script).map_err(|thrown| Error::new(thrown.text))
}

pub fn run(script: &str, input: &Input, bounds: Bounds, found: &mut Collector) -> Result<(), Error> {
    let (text, payload) = (input.text()?, input.for_script(bounds)?);
    let runtime = Runtime::new(child::memory_for(input.size()) / 2).map_err(Error::new)?;
    let started = Instant::now();
    let is_late = move || started.elapsed() > bounds.time;
    let result = runtime.run_until(is_late, |context| {
        let read: Function<'_> = context.eval(READ)?;
        let write: Function<'_> = context.eval(WRITE)?;
        context.globals().set("response", text)?;
        context.globals().set("payload", read.call::<_, Value<'_>>((&*payload,))?)?;
        write.call::<_, Option<String>>((javascript::evaluate::<Value<'_>>(context, script)?,))
    });
    match result {
        Ok(result) => found.push_result(&result.unwrap_or_default(), input.json_depth(bounds)),
        Err(_) if is_late() => Err(child::late(bounds.time)),
        Err(thrown) => Err(Error::new(thrown.text)),
    }
}
