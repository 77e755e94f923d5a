//! The attributes and children of `<config>` that are settings. A later `<config>` overrides an earlier one.

use std::time::Duration;

use crate::config::context::{Allowances, Context};
use crate::config::{Code, Element};
use crate::model::settings::{Limits, Settings};

/// What the plug-in does is built in.
const NODE_ORDER_PLUGIN: &str = "NodeOrderPlugin";

/// Reads what is needed to read the rest.
pub fn read_context(config: &Element<'_>, context: &mut Context) {
    if let Some(path) = config.folder_path("configuration_directory") {
        context.hot_folder = config.locate(&path);
        if !context.hot_folder.is_dir() {
            let cause = format!("there is no hot folder `{path}`");
            config.warning(Code::Missing, format!("{cause}; make it, or correct `configuration_directory`"));
        }
    }
    if let Some(path) = config.expanded("include_path") {
        context.include_path = Some(config.locate(path.trim()));
    }
    if let Some(zone) = config.time_zone("time_zone") {
        context.time_zone = zone;
    }
    if let Some(limits) = config.child("limits") {
        read_limits(&limits, &mut context.limits);
    }
    if let Some(allow) = config.child("allow") {
        read_allowances(&allow, &mut context.allow);
    }
}

pub fn read_settings(config: &Element<'_>, settings: &mut Settings) {
    if let Some(folder) = config.folder_path("shared_folder") {
        settings.shared_folder = Some(config.locate(&folder));
    }
    if let Some(days) =
        config.child("history").and_then(|history| history.integer_in("keep_days", 0..=36_500))
    {
        settings.keep_history = Some(Duration::from_hours(24 * days));
    }
}

fn read_limits(element: &Element<'_>, limits: &mut Limits) {
    let size = |name| above_zero(element, name, element.size(name));
    let count = |name| above_zero(element, name, element.integer(name));
    *limits = Limits {
        body_bytes: size("body").unwrap_or(limits.body_bytes),
        depth: element.integer_in("depth", 10..=1_000).unwrap_or(limits.depth),
        params: count("params").unwrap_or(limits.params),
        children: count("children").unwrap_or(limits.children),
        split_depth: element.integer_in("split_depth", 1..=100).unwrap_or(limits.split_depth),
        log_bytes: size("log").unwrap_or(limits.log_bytes),
        silence: element.duration_above_zero("silence").unwrap_or(limits.silence),
        connections: count("connections").unwrap_or(limits.connections),
        script_memory: size("script_memory").unwrap_or(limits.script_memory),
        script_time: element.duration_above_zero("script_time").unwrap_or(limits.script_time),
        bytes_in_flight: size("in_flight").unwrap_or(limits.bytes_in_flight),
    };
    if element.has("in_flight") && limits.bytes_in_flight < limits.body_bytes {
        limits.body_bytes = limits.bytes_in_flight;
        element.warning(Code::Conflict, "`in_flight` is below `body`, so it also limits one body; raise it");
    }
    limits.bytes_in_flight = limits.bytes_in_flight.max(limits.body_bytes);
}

fn above_zero(element: &Element<'_>, name: &str, value: Option<usize>) -> Option<usize> {
    if value == Some(0) {
        element.bad_value(name, "use a value above 0");
        return None;
    }
    value
}

fn read_allowances(element: &Element<'_>, allow: &mut Allowances) {
    *allow = Allowances {
        define_jobs: element.boolean("define_jobs").unwrap_or(allow.define_jobs),
        delete_files: element.boolean("delete_files").unwrap_or(allow.delete_files),
        groovy: element.boolean("groovy").unwrap_or(allow.groovy),
    };
}

pub fn report_what_is_left_out(config: &Element<'_>) {
    config.no_effect("param", "use <params> for values that jobs read");
    config.no_effect("log_dir", "the gateway logs to stderr, and keeps each step's log with its order");
    config.no_effect("mail_xslt_stylesheet", "jobgate sends no mail; use <notify> to hear of failures");
    config.no_effect("priority_max", "priorities have no upper bound; remove it");
    for name in ["java_class_path", "java_options"] {
        config.no_effect(name, "jobs do not run in Java; remove it");
    }
    for name in ["supervisor", "main_scheduler", "central_configuration_directory"] {
        config.unsupported(name, "copy the files to each node's hot folder, and remove it");
    }
    for name in ["configuration_add_event", "configuration_modify_event", "configuration_delete_event"] {
        config.unsupported(name, "watch the hot folder with <start_when_directory_changed>, and remove it");
    }

    for cluster in config.children("cluster") {
        cluster.opaque();
        cluster.warning(
            Code::Unsupported,
            "<cluster> has no effect: nodes on one PostgreSQL database are a cluster",
        );
    }
    for script in config.children_among(&["script", "scheduler_script"]) {
        script.opaque();
        let remedy = "make it a job, and start that from <commands>";
        script
            .error(Code::Unsupported, format!("a script for the whole instance is not supported; {remedy}"));
    }
    for plugins in config.children("plugins") {
        plugins.children("plugin").for_each(|plugin| report_plugin(&plugin));
    }
}

fn report_plugin(plugin: &Element<'_>) {
    plugin.opaque();
    let class = plugin.text("java_class").unwrap_or_default().trim();
    if plugin.node().descendants().any(|node| node.name() == "loginService") {
        let cause = "a plug-in's users are not read, so nobody would be asked for a password";
        plugin.error(Code::NotAllowed, format!("{cause}; move them to <http.authentication>"));
    } else if !class.ends_with(NODE_ORDER_PLUGIN) {
        let cause = format!("the Java plug-in `{class}` is not supported");
        plugin.error(Code::Unsupported, format!("{cause}; remove it (HTTP and a console are built in)"));
    }
}
