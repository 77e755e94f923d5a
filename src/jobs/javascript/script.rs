//! One script with an engine of its own, and the calls of its functions.

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use rquickjs::module::WriteOptions;
use rquickjs::{Coerced, Ctx, FromJs, Function, Module, Object, Persistent, Value};

use super::stage::Stage;
use super::{natives, script_error, shortened};
use crate::document::javascript::{self, Runtime, Thrown};
use crate::model::javascript::{Dialect, JavaScript};
use crate::model::job::LogLevel;
use crate::model::task::Failure;

/// Each exports a function that gets the natives and what the files before it have returned.
const PRELUDE: [&str; 4] = [
    include_str!("prelude/spelling.mjs"),
    include_str!("prelude/variables.mjs"),
    include_str!("prelude/order.mjs"),
    include_str!("prelude/spooler.mjs"),
];
const COMPILER_MEMORY: usize = 16 << 20;

static PRELUDE_BYTECODE: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let compile = |context: &Ctx<'_>, (index, source): (usize, &&str)| {
        let module = Module::declare(context.clone(), format!("prelude{index}"), *source)?;
        module.write(WriteOptions { strip_source: true, ..WriteOptions::default() })
    };
    let compiler = Runtime::new(COMPILER_MEMORY).expect("an engine can be made");
    let all = |context: &Ctx<'_>| PRELUDE.iter().enumerate().map(|file| compile(context, file)).collect();
    compiler.run_until(|| false, all).expect("the prelude compiles")
});

/// The functions that a job or monitor may define.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    Init,
    Open,
    Process,
    Close,
    OnSuccess,
    OnError,
    Exit,
    TaskBefore,
    ProcessBefore,
    ProcessAfter,
    TaskAfter,
}

/// In the order of [`Hook`].
const HOOK_NAMES: [&str; 11] = [
    "spooler_init",
    "spooler_open",
    "spooler_process",
    "spooler_close",
    "spooler_on_success",
    "spooler_on_error",
    "spooler_exit",
    "spooler_task_before",
    "spooler_process_before",
    "spooler_process_after",
    "spooler_task_after",
];

impl Hook {
    pub fn name(self) -> &'static str {
        HOOK_NAMES[self as usize]
    }

    fn has_result(self) -> bool {
        !matches!(self, Self::Close | Self::OnSuccess | Self::OnError | Self::Exit | Self::TaskAfter)
    }
}

pub struct Script {
    /// By hook. They must be dropped before their engine.
    functions: Vec<Option<Persistent<Function<'static>>>>,
    runtime: Runtime,
    definition: Arc<JavaScript>,
}

impl Script {
    /// Runs its top-level code.
    pub fn load(definition: &Arc<JavaScript>, stage: &Rc<Stage>) -> Result<Self, Failure> {
        let runtime = Runtime::new(stage.scene().limits().script_memory).map_err(script_error)?;
        let mut script = Self { functions: Vec::new(), runtime, definition: definition.clone() };
        script.functions = script.run(stage, |context| {
            install_prelude(context, natives::object(context, stage, definition)?)?;
            javascript::evaluate::<()>(context, &definition.listing.text)?;
            // By name, since a function in a `const` is no property of the global object.
            let lookups = HOOK_NAMES.map(|name| format!("typeof {name} == 'function' ? {name} : null"));
            let found: Vec<Option<Function<'_>>> = context.eval(format!("[{}]", lookups.join(",")))?;
            Ok(found.into_iter().map(|function| Some(Persistent::save(context, function?))).collect())
        })?;
        Ok(script)
    }

    /// Whether a standalone job is called again when `spooler_process` returns nothing.
    pub fn repeats_by_default(&self) -> bool {
        self.definition.dialect == Dialect::SpiderMonkey && self.functions[Hook::Process as usize].is_some()
    }

    /// `None` if the function is not defined, or returns nothing.
    pub fn call(&self, hook: Hook, stage: &Stage) -> Result<Option<bool>, Failure> {
        let Some(function) = &self.functions[hook as usize] else { return Ok(None) };
        let result = stage.scene().result;
        self.run(stage, |context| {
            let function = function.clone().restore(context)?;
            let returned =
                if hook == Hook::ProcessAfter { function.call((result,)) } else { function.call(()) };
            let returned = settle(context, returned?)?;
            if returned.is_undefined() || !hook.has_result() {
                return Ok(None);
            }
            if !returned.is_bool() && self.definition.dialect != Dialect::SpiderMonkey {
                let text =
                    format!("{}() must return true or false, not {}", hook.name(), returned.type_name());
                return Err(rquickjs::Exception::throw_type(context, &text));
            }
            Ok(Some(Coerced::<bool>::from_js(context, returned)?.0))
        })
    }

    fn run<T>(
        &self,
        stage: &Stage,
        work: impl FnOnce(&Ctx<'_>) -> rquickjs::Result<T>,
    ) -> Result<T, Failure> {
        let clock = stage.start_clock();
        clock.check()?;
        let watched = clock.clone();
        let result = self.runtime.run_until(move || watched.check().is_err(), work);
        if let Some((file, line)) =
            result.as_ref().err().and_then(|thrown| self.definition.listing.locate(thrown.line?))
        {
            // Only the log names the file, since a caller may read the failure.
            let file = file.file_name().unwrap_or_default().display();
            stage.scene().log.write(LogLevel::Error, format_args!("The script broke off at {file}:{line}"));
        }
        match clock.interruption() {
            Some(failure) => Err(failure.clone()),
            None => result.map_err(failure_of),
        }
    }
}

fn install_prelude<'js>(context: &Ctx<'js>, natives: Object<'js>) -> rquickjs::Result<()> {
    let mut parts = Value::new_undefined(context.clone());
    for bytecode in PRELUDE_BYTECODE.iter() {
        // SAFETY: this engine wrote the bytecode, and it lives as long as the process.
        let (module, _) = unsafe { Module::load(context.clone(), bytecode) }?.eval()?;
        parts = module.get::<_, Function<'js>>("default")?.call((natives.clone(), parts))?;
    }
    Ok(())
}

/// Runs what the call has left to promises, and gives the value of an `async` function.
fn settle<'js>(context: &Ctx<'js>, returned: Value<'js>) -> rquickjs::Result<Value<'js>> {
    if let Err(error) = context.drain_jobs() {
        return Err(context.throw(error.into_value(context)?));
    }
    let Some(promise) = returned.as_promise() else { return Ok(returned) };
    let unsettled =
        || Err(rquickjs::Exception::throw_message(context, "the returned promise is never settled"));
    promise.result().unwrap_or_else(unsettled)
}

/// The error of a native function that the script did not catch keeps its code.
fn failure_of(thrown: Thrown) -> Failure {
    let text = shortened(&thrown.text);
    match text.strip_prefix("Error: ").and_then(|message| message.split_once(' ')) {
        Some((code, text)) if code.starts_with("SCHEDULER-") || code.starts_with("JOBGATE-") => {
            Failure::new(code, text)
        }
        _ => script_error(text),
    }
}
