//! JavaScript with bounds on time, memory and stack, and no way to reach files or the network.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rquickjs::context::EvalOptions;
use rquickjs::{CaughtError, Coerced, Context, Ctx, FromJs};

/// Half of what a thread has by default.
const STACK_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the script ran for more than {} s", .0.as_secs_f64())]
    Time(Duration),
    #[error("the script was stopped")]
    Stopped,
    #[error("{0}")]
    Thrown(String),
}

/// One set of globals. It blocks the thread that runs it.
pub struct Runtime {
    context: Context,
}

impl Runtime {
    pub fn new(memory_bytes: usize) -> Result<Self, Error> {
        let failed = |error: rquickjs::Error| Error::Thrown(error.to_string());
        let runtime = rquickjs::Runtime::new().map_err(failed)?;
        runtime.set_memory_limit(memory_bytes);
        runtime.set_max_stack_size(STACK_BYTES);
        Ok(Self { context: Context::full(&runtime).map_err(failed)? })
    }

    /// Scripts that `work` runs are ended after `time`, or once `stop` is set, and cannot catch that.
    pub fn run<T>(
        &self,
        time: Duration,
        stop: &Arc<AtomicBool>,
        work: impl FnOnce(&Ctx<'_>) -> rquickjs::Result<T>,
    ) -> Result<T, Error> {
        let started = Instant::now();
        let stopped = Arc::clone(stop);
        let must_end = move || stopped.load(Ordering::Relaxed) || started.elapsed() > time;
        self.context.runtime().set_interrupt_handler(Some(Box::new(must_end)));
        self.context.with(|context| {
            work(&context).map_err(|error| match CaughtError::from_error(&context, error) {
                _ if stop.load(Ordering::Relaxed) => Error::Stopped,
                _ if started.elapsed() > time => Error::Time(time),
                caught => Error::Thrown(describe(&context, caught)),
            })
        })
    }
}

/// Runs a script that need not be strict, and gives the value of its last statement.
pub fn evaluate<'js, T: FromJs<'js>>(context: &Ctx<'js>, script: &str) -> rquickjs::Result<T> {
    let mut options = EvalOptions::default();
    options.strict = false;
    context.eval_with_options(script, options)
}

fn describe<'js>(context: &Ctx<'js>, caught: CaughtError<'js>) -> String {
    let thrown = match caught {
        CaughtError::Error(error) => return error.to_string(),
        CaughtError::Exception(exception) => exception.into_value(),
        CaughtError::Value(value) => value,
    };
    match Coerced::<String>::from_js(context, thrown.clone()) {
        Ok(text) if !thrown.is_null() => text.0,
        // With no memory left for an error, the engine throws null.
        _ => "the script ran out of memory, or threw a value that has no text".into(),
    }
}
