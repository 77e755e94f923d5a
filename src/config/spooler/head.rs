//! What `scheduler.xml` says about the gateway as a whole.

use std::path::Path;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::sections::{self, Section};
use super::{body, settings};
use crate::config::context::{Allowances, Context};
use crate::config::reading::Findings;
use crate::config::run_time::{self, Calendars};
use crate::config::{Code, Element, listener};
use crate::document::Sandbox;
use crate::model::params::Params;
use crate::model::settings::{Limits, Settings};

const DEFAULT_ID: &str = "jobgate";

#[derive(Debug)]
pub struct Head {
    pub sections: Vec<Section>,
    pub settings: Settings,
    /// It has no schedules yet.
    pub context: Arc<Context>,
    /// False after an error that leaves in doubt who may call, or what the objects mean.
    pub is_usable: bool,
}

impl Head {
    pub fn read(file: &Path, data_folder: &Path, findings: &Findings) -> Self {
        let home = file.parent().unwrap_or(file);
        let defaults = default_context(home, &home.join("live"));
        let (mut sections, id) = sections::collect(file, &defaults, findings);

        let mut context = defaults.clone();
        for section in &mut sections {
            section.visit(&defaults, findings, |config| settings::read_context(config, &mut context));
        }
        context.sandbox =
            sandbox(&context, sections.iter().map(Section::folder)).deny(data_folder.to_owned());

        let mut settings = default_settings(file, &context);
        settings.id = id.unwrap_or(settings.id);
        let mut complete = context.clone();
        let mut access_is_clear = true;
        for section in &mut sections {
            section.visit(&context, findings, |config| {
                access_is_clear &= config.checked(|| read_access(config, &mut settings)).is_some();
                read_globals(config, &mut complete);
                settings::read_settings(config, &mut settings);
                settings::report_what_is_left_out(config);
                config.ignore_children(body::ELEMENTS);
            });
            section.close(&context, findings);
        }
        listener::problems(&settings).into_iter().for_each(|problem| findings.report(problem));

        let problems = findings.problems.borrow();
        let is_sound =
            problems.iter().all(|problem| !problem.is_error() || problem.code == Code::Unsupported);
        Self { sections, settings, context: Arc::new(complete), is_usable: is_sound && access_is_clear }
    }

    /// For a hot folder that is checked without its `scheduler.xml`.
    pub fn of_hot_folder(folder: &Path) -> Self {
        let mut context = default_context(folder.parent().unwrap_or(folder), folder);
        context.sandbox = sandbox(&context, []);
        let settings = default_settings(folder, &context);
        Self { sections: Vec::new(), settings, context: Arc::new(context), is_usable: true }
    }
}

fn read_access(config: &Element<'_>, settings: &mut Settings) {
    listener::read_config(config, settings);
    for server in config.children_among(body::HTTP_SERVER) {
        listener::read_http_server(&server, settings);
        server.ignore_children(&["web_service"]);
    }
}

fn read_globals(config: &Element<'_>, context: &mut Context) {
    context.params.merge(&config.params());
    if let Some(holidays) = config.child("holidays") {
        context.calendars.holidays = run_time::read_holidays(&holidays);
    }
}

fn sandbox<'f>(context: &'f Context, others: impl IntoIterator<Item = &'f Path>) -> Sandbox {
    let folders = [context.home.as_path(), &context.hot_folder].into_iter().chain(others);
    Sandbox::new(folders.map(Path::to_owned))
}

fn default_context(home: &Path, hot_folder: &Path) -> Context {
    Context {
        home: home.into(),
        hot_folder: hot_folder.into(),
        include_path: None,
        sandbox: Sandbox::default(),
        time_zone: TimeZone::system(),
        limits: Limits::default(),
        params: Params::default(),
        allow: Allowances::default(),
        calendars: Calendars::default(),
    }
}

fn default_settings(file: &Path, context: &Context) -> Settings {
    Settings {
        id: DEFAULT_ID.into(),
        config_file: file.into(),
        hot_folder: context.hot_folder.clone(),
        limits: context.limits.clone(),
        ..Settings::default()
    }
}
