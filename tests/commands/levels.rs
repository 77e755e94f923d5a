//! Which security level each command needs.

use crate::scene::{NOTE, Scene};

const LEVELS: [&str; 3] = ["info", "no_add", "all"];

/// Each with its position in `LEVELS`.
const COMMANDS: [(&str, usize); 17] = [
    ("<show_state/>", 0),
    (r#"<show_history job="j"/>"#, 0),
    ("<check_folders/>", 0),
    (r#"<start_job job="j"/>"#, 1),
    (r#"<kill_task job="j" id="0"/>"#, 1),
    (r#"<modify_job job="j" cmd="unstop"/>"#, 1),
    (r#"<modify_job job="nothing" cmd="remove"/>"#, 1),
    (r#"<modify_order job_chain="c" order="nobody"/>"#, 1),
    (r#"<remove_order job_chain="c" order="nobody"/>"#, 1),
    (r#"<remove_job_chain job_chain="nothing"/>"#, 1),
    (r#"<modify_spooler cmd="continue"/>"#, 1),
    (r#"<add_order job_chain="c"/>"#, 2),
    (r#"<job name="new"><set/></job>"#, 2),
    (r#"<modify_hot_folder><lock name="l"/></modify_hot_folder>"#, 2),
    (r#"<job_chain.modify job_chain="c" state="running"/>"#, 2),
    (r#"<job_chain_node.modify job_chain="c" state="work" action="process"/>"#, 2),
    ("<terminate/>", 1),
];

#[tokio::test]
async fn a_command_is_refused_below_its_level_and_only_there() {
    for (given, level) in LEVELS.iter().enumerate() {
        let settings = format!(
            r#"<security><allowed_host host="127.0.0.1" level="{level}"/></security><allow define_jobs="yes"/>"#
        );
        let server = Scene::with(&settings).job("j", "", NOTE).one_node("").start().await;
        for (command, needed) in COMMANDS {
            assert_eq!(
                server.error_code(command).await == "SCHEDULER-121",
                given < needed,
                "{command} at {level}"
            );
        }
    }
}
