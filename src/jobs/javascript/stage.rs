//! What the scripts of one task share with the native functions that they call.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use super::clock::Clock;
use super::natives::Subprocess;
use super::scene::Scene;
use crate::jobs::process::Processes;
use crate::jobs::step::{Host, Instance};
use crate::model::params::Params;

/// What all tasks of this node share.
pub struct Services {
    pub processes: Arc<Processes>,
    pub instance: Instance,
    pub host: Arc<OnceLock<Arc<dyn Host>>>,
    pub runtime: OnceLock<Handle>,
    /// What scripts have set in `spooler.variables`.
    pub variables: Mutex<Params>,
}

pub struct Stage {
    pub services: Arc<Services>,
    pub scene: RefCell<Option<Box<Scene>>>,
    clock: RefCell<Option<Rc<Clock>>>,
    /// Those that may still be running.
    pub subprocesses: RefCell<Vec<Rc<Subprocess>>>,
}

impl Stage {
    pub fn new(services: Arc<Services>) -> Self {
        Self {
            services,
            scene: RefCell::default(),
            clock: RefCell::default(),
            subprocesses: RefCell::default(),
        }
    }

    /// No script may be called while this is held.
    pub fn scene(&self) -> RefMut<'_, Scene> {
        RefMut::map(self.scene.borrow_mut(), |scene| {
            &mut **scene.as_mut().expect("a task works only in a scene")
        })
    }

    pub fn start_clock(&self) -> Rc<Clock> {
        let clock = Rc::new(Clock::start(&self.scene()));
        self.clock.replace(Some(clock.clone()));
        clock
    }

    /// Of the present call.
    pub fn clock(&self) -> Rc<Clock> {
        self.clock.borrow().clone().expect("each call of a script starts the clock")
    }

    /// Blocks until the gateway has answered.
    pub fn ask_host<T>(&self, question: impl for<'h> FnOnce(&'h dyn Host) -> BoxFuture<'h, T>) -> T {
        let ready = self.services.host.get().zip(self.services.runtime.get());
        let (host, runtime) = ready.expect("the engine sets the host and prepares before it starts a step");
        self.clock().waiting(|| runtime.block_on(question(&**host)))
    }
}
