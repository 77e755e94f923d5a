//! JavaScript with bounds on time, memory and stack, and no way to reach files or the network.

use std::ffi::CStr;

use rquickjs::context::EvalOptions;
use rquickjs::{CaughtError, Coerced, Context, Ctx, FromJs, Value, qjs};

/// Half of what a thread has by default.
const STACK_BYTES: usize = 1 << 20;
/// What the engine calls a script in a stack trace.
const FILE_NAME: &CStr = c"eval_script";

/// Why a script broke off.
#[derive(Debug)]
pub struct Thrown {
    pub text: String,
    /// The innermost line of the script, if the error knows it.
    pub line: Option<u32>,
}

/// One set of globals. It blocks the thread that runs it.
pub struct Runtime {
    context: Context,
}

impl Runtime {
    pub fn new(memory_bytes: usize) -> rquickjs::Result<Self> {
        let runtime = rquickjs::Runtime::new()?;
        runtime.set_memory_limit(memory_bytes);
        runtime.set_max_stack_size(STACK_BYTES);
        Ok(Self { context: Context::full(&runtime)? })
    }

    /// Scripts that `work` runs are ended once `must_end` says so, which is asked often.
    pub fn run_until<T>(
        &self,
        must_end: impl FnMut() -> bool + 'static,
        work: impl FnOnce(&Ctx<'_>) -> rquickjs::Result<T>,
    ) -> Result<T, Thrown> {
        self.context.runtime().set_interrupt_handler(Some(Box::new(must_end)));
        self.context.with(|context| {
            work(&context).map_err(|error| {
                let caught = CaughtError::from_error(&context, error);
                Thrown { line: line_of(&caught), text: describe(&context, caught) }
            })
        })
    }

    /// Finds the first syntax error that [`evaluate`] would meet, and runs nothing.
    pub fn compile(&self, script: &str) -> Result<(), Thrown> {
        let source = format!("{script}\0");
        let flags = (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY).cast_signed();
        self.run_until(
            || false,
            |context| {
                let (engine, text) = (context.as_raw().as_ptr(), source.as_ptr().cast());
                // SAFETY: a NUL follows the text, as the engine demands, and the result belongs to the caller.
                let compiled = unsafe {
                    let result = qjs::JS_Eval(engine, text, script.len() as _, FILE_NAME.as_ptr(), flags);
                    Value::from_raw(context.clone(), result)
                };
                if compiled.is_exception() { Err(rquickjs::Error::Exception) } else { Ok(()) }
            },
        )
    }
}

/// Runs a script that need not be strict, and gives the value of its last statement.
pub fn evaluate<'js, T: FromJs<'js>>(context: &Ctx<'js>, script: &str) -> rquickjs::Result<T> {
    let mut options = EvalOptions::default();
    options.strict = false;
    context.eval_with_options(script, options)
}

fn line_of(caught: &CaughtError<'_>) -> Option<u32> {
    let CaughtError::Exception(exception) = caught else { return None };
    let stack = exception.stack()?;
    let (_, place) = stack.split_once(FILE_NAME.to_str().ok()?)?;
    place.split([':', ')', '\n']).nth(1)?.parse().ok()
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
