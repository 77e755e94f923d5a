//! The life of a task: which functions of a job and its monitors are called, and when.

use std::rc::Rc;
use std::sync::Arc;

use super::clock::is_interruption;
use super::natives::Subprocess;
use super::scene::Scene;
use super::script::{Hook, Script};
use super::stage::{Services, Stage};
use crate::jobs::service::{read_request, send_response};
use crate::jobs::step::Step;
use crate::model::action::Action;
use crate::model::definitions::Definitions;
use crate::model::job::{Job, LogLevel};
use crate::model::outcome::{Jump, Outcome};
use crate::model::params::Params;
use crate::model::task::Failure;

pub struct Task {
    stage: Rc<Stage>,
    is_open: bool,
    /// Those whose `spooler_task_before` has been called, in their order.
    monitors: Vec<Monitor>,
    script: Option<Script>,
    /// `spooler_open` has been called, so `spooler_close` is due.
    must_close: bool,
    params: Params,
    /// As the last step had them, for what the task does between steps.
    latest: Option<(Arc<Job>, Arc<Definitions>)>,
    /// It has ended in a step, and `min_tasks` may want another in its place.
    may_reopen: bool,
}

enum Monitor {
    Script(Script),
    /// What stands in for one of JobScheduler's Java monitors.
    Stock(Action),
}

impl Task {
    pub fn new(services: Arc<Services>) -> Self {
        Self {
            stage: Rc::new(Stage::new(services)),
            is_open: false,
            monitors: Vec::new(),
            script: None,
            must_close: false,
            params: Params::default(),
            latest: None,
            may_reopen: false,
        }
    }

    /// All other work happens inside this.
    pub fn play(&mut self, mut scene: Box<Scene>, work: impl FnOnce(&mut Self)) -> Box<Scene> {
        self.latest = Some((scene.job.clone(), scene.definitions.clone()));
        scene.task_params = std::mem::take(&mut self.params);
        self.stage.scene.replace(Some(scene));
        work(self);
        Subprocess::sync_order_dir(&self.stage);
        let mut scene = self.stage.scene.take().expect("only this function takes the scene");
        if self.is_open {
            self.params = match self.script {
                Some(_) => std::mem::take(&mut scene.task_params),
                // The action that comes next needs them too.
                None => scene.task_params.clone(),
            };
        }
        scene
    }

    /// A step of a JavaScript job. `stays` says whether the task may wait for another.
    pub fn step(&mut self, stays: bool) {
        let has_order = self.stage.scene().chain_order().is_some();
        if self.open() {
            self.process(has_order);
            while !has_order && self.goes_on() && self.stage.scene().result {
                self.process(false);
            }
        }
        if !(has_order && stays && self.goes_on()) {
            self.close();
            self.may_reopen = true;
        }
    }

    /// What precedes an action that is no JavaScript. The scene's result says whether that is to run.
    pub fn before_action(&mut self) {
        if !(self.open() && self.before_process()) {
            self.close();
        }
    }

    pub fn after_action(&mut self) {
        if !self.stage.scene().is_waiting() {
            self.after_process();
        }
        self.close();
    }

    /// Starts the task before it has an order.
    pub fn warm_up(&mut self, scene: Box<Scene>) {
        self.between_steps(scene, |task| {
            if !(task.open() && task.goes_on()) {
                task.close();
            }
        });
    }

    pub fn reopen(&mut self) {
        if std::mem::take(&mut self.may_reopen)
            && let Some(scene) = self.idle_scene()
        {
            self.warm_up(scene);
        }
    }

    pub fn retire(mut self) {
        if let Some(scene) = self.idle_scene().filter(|_| self.is_open) {
            self.between_steps(scene, Self::close);
        }
    }

    fn idle_scene(&self) -> Option<Box<Scene>> {
        self.latest.as_ref().map(|(job, definitions)| Scene::without_order(job, definitions))
    }

    /// No step keeps the log of this work, so it goes to the gateway's.
    fn between_steps(&mut self, scene: Box<Scene>, work: impl FnOnce(&mut Self)) {
        let scene = self.play(scene, work);
        scene.outcome.task_error.iter().for_each(|error| scene.log.write(LogLevel::Error, error));
        for line in String::from_utf8_lossy(&scene.log.text()).lines() {
            match scene.outcome.task_error {
                Some(_) => tracing::warn!(job = %scene.job.path, line, "a task failed between steps"),
                None => tracing::info!(job = %scene.job.path, line, "a task logged between steps"),
            }
        }
    }

    fn goes_on(&self) -> bool {
        let scene = self.stage.scene();
        self.is_open && scene.outcome.task_error.is_none() && !scene.control.is_ending()
    }

    /// After a kill or a timeout no script is called again.
    fn is_cut_off(&self) -> bool {
        self.stage.scene().outcome.task_error.as_ref().is_some_and(is_interruption)
    }

    /// False if a script has refused or failed.
    fn open(&mut self) -> bool {
        if !self.is_open {
            let opened = self.load();
            self.is_open = self.attempt(opened);
        }
        self.is_open
    }

    fn load(&mut self) -> Result<bool, Failure> {
        let job = self.stage.scene().job.clone();
        for monitor in &job.monitors {
            let Action::JavaScript(definition) = &monitor.action else {
                self.monitors.push(Monitor::Stock(monitor.action.clone()));
                continue;
            };
            let script = Script::load(definition, &self.stage)?;
            let agrees = self.ask(&script, Hook::TaskBefore);
            self.monitors.push(Monitor::Script(script));
            if !agrees? {
                return Ok(false);
            }
        }
        let Action::JavaScript(definition) = &job.action else { return Ok(true) };
        let script = Script::load(definition, &self.stage)?;
        let initialised = self.ask(&script, Hook::Init);
        self.must_close = initialised == Ok(true);
        let opened = if self.must_close { self.ask(&script, Hook::Open) } else { initialised };
        self.script = Some(script);
        opened
    }

    /// One call of `spooler_process` with the monitors around it.
    fn process(&self, has_order: bool) {
        let Some(script) = self.script.as_ref().filter(|_| self.before_process()) else { return };
        let returned = script.call(Hook::Process, &self.stage);
        let by_default = has_order || script.repeats_by_default();
        self.attempt(returned.map(|result| self.heed(Hook::Process, result.unwrap_or(by_default))));
        self.after_process();
    }

    fn before_process(&self) -> bool {
        self.monitors.iter().all(|monitor| match monitor {
            Monitor::Script(script) => self.attempt(self.ask(script, Hook::ProcessBefore)),
            Monitor::Stock(Action::ReadRequest(job)) => self.run_stock(|step| match step.memo() {
                // The step has paused, and has had its parameters.
                Some(_) => Ok(Outcome::default()),
                None => read_request::run(job, step),
            }),
            Monitor::Stock(_) => true,
        })
    }

    fn after_process(&self) {
        for monitor in self.monitors.iter().rev().take_while(|_| !self.is_cut_off()) {
            let has_succeeded = self.stage.scene().result;
            match monitor {
                Monitor::Script(script) => match script.call(Hook::ProcessAfter, &self.stage) {
                    Ok(Some(result)) => _ = self.heed(Hook::ProcessAfter, result),
                    Ok(None) => {}
                    Err(failure) => self.stage.scene().break_off(failure),
                },
                Monitor::Stock(Action::SendResponse(job)) if has_succeeded => {
                    self.run_stock(|step| send_response::run(job, step));
                }
                Monitor::Stock(Action::SendResponse(_)) => {
                    self.stage.scene().outcome.jump.get_or_insert(Jump::Setback);
                }
                Monitor::Stock(_) => {}
            }
        }
    }

    fn close(&mut self) {
        let (script, monitors) = (self.script.take(), std::mem::take(&mut self.monitors));
        let stage = &self.stage;
        let tell = |script: &Script, hook| {
            if !self.is_cut_off()
                && let Err(failure) = script.call(hook, stage)
            {
                stage.scene().outcome.task_error.get_or_insert(failure);
            }
        };
        if let Some(script) = script {
            if self.must_close {
                tell(&script, Hook::Close);
                let has_failed = stage.scene().outcome.task_error.is_some();
                tell(&script, if has_failed { Hook::OnError } else { Hook::OnSuccess });
            }
            tell(&script, Hook::Exit);
        }
        for monitor in monitors.into_iter().rev() {
            if let Monitor::Script(script) = monitor {
                tell(&script, Hook::TaskAfter);
            }
        }
        if let Err(failure) = Subprocess::end_all(stage, self.is_cut_off()) {
            stage.scene().break_off(failure);
        }
        (self.is_open, self.must_close) = (false, false);
    }

    /// Calls a function that can say no.
    fn ask(&self, script: &Script, hook: Hook) -> Result<bool, Failure> {
        Ok(script.call(hook, &self.stage)? != Some(false) || self.heed(hook, false))
    }

    /// Makes what a function returned the result. False sends an order the error way, and just ends a
    /// standalone task.
    fn heed(&self, hook: Hook, result: bool) -> bool {
        let mut scene = self.stage.scene();
        scene.result = result;
        if !result && scene.chain_order().is_some() {
            scene.decline(Failure::new("JOBGATE-DECLINED", format_args!("{}() returned false", hook.name())));
        }
        result
    }

    fn attempt(&self, result: Result<bool, Failure>) -> bool {
        result.unwrap_or_else(|failure| {
            self.stage.scene().break_off(failure);
            false
        })
    }

    fn run_stock(&self, run: impl FnOnce(&Step<'_>) -> Result<Outcome, Failure>) -> bool {
        let mut scene = self.stage.scene();
        let outcome = scene.step(&self.stage.services.instance).map(|step| run(&step));
        match outcome {
            Some(Ok(outcome)) => scene.apply(outcome),
            Some(Err(failure)) => scene.decline(failure),
            None => {}
        }
        scene.result
    }
}
