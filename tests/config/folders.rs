//! The folders that a configuration names, and those that must not be taken for configuration.

use crate::support::{Server, Setup, until};
use crate::{assert_problems, chain_of, check, marking_job};

fn mover(directory: &str, move_to: &str) -> String {
    format!(
        r#"<job_chain><file_order_source directory="{directory}" steady="0"/>
             <file_order_sink state="end" move_to="{move_to}"/></job_chain>"#
    )
}

async fn has_job(server: &Server, name: &str) -> bool {
    server.command("<check_folders/>").await;
    server.command("<show_state/>").await.xpath(&format!("boolean(//job[@name='{name}'])")) == "true"
}

#[test]
fn a_folder_whose_variable_is_not_set_is_not_taken_for_another() {
    let config =
        r#"<http_server><http_directory url_path="/doc/" path="${NOT_SET_ANYWHERE}/"/></http_server>"#;
    let chain = mover("$NOT_SET_ANYWHERE", "${NOT_SET_ANYWHERE}/done");
    assert_problems(
        &check(config, &[("live/c.job_chain.xml", &chain)]),
        &[
            ("live/c.job_chain.xml:1: error[missing]", "`directory` uses the environment variable"),
            ("live/c.job_chain.xml:2: error[missing]", "`move_to` uses the environment variable"),
            ("scheduler.xml:1: warning[missing]", "nothing is served"),
        ],
    );
}

#[test]
fn a_misspelt_hot_folder_is_named() {
    let output = check(r#"<spooler><config configuration_directory="liev"/></spooler>"#, &[]);
    assert_problems(&output, &[("scheduler.xml:1: warning[missing]", "no hot folder `liev`")]);
}

#[tokio::test]
async fn a_file_that_an_order_brings_does_not_land_in_the_hot_folder() {
    let setup = Setup::new("").file("live/c.job_chain.xml", mover("in", "done"));
    let server = setup.file("in/planted.job.xml", marking_job("", "1")).start().await;
    until("the file to be moved", async || server.path("done/planted.job.xml").exists()).await;
    assert!(!has_job(&server, "planted").await);
}

#[test]
fn a_folder_for_orders_that_lies_in_the_hot_folder_is_named() {
    let job = r#"<job><exchange send_to="out/${shop}" collect_from="../in"/></job>"#;
    let output = check("", &[("live/a.job.xml", job), ("live/out/readme.txt", "")]);
    assert_problems(&output, &[("live/a.job.xml:1: warning[conflict]", "`out/` lies in the hot folder")]);
}

#[tokio::test]
async fn a_data_folder_inside_the_hot_folder_defines_nothing() {
    let setup = Setup::new(r#"<spooler><config configuration_directory="."/></spooler>"#);
    let server = setup.file("mark.job.xml", marking_job("", "1")).start().await;
    server.write("data/orders/1/attached.job.xml", marking_job("", "1"));
    assert!(has_job(&server, "mark").await && !has_job(&server, "attached").await);
}

#[tokio::test]
async fn the_path_of_a_service_takes_the_variables_that_are_set() {
    let services = r#"<http_server><web_service url_path="/${STAGE}/a" job_chain="flow"/>
        <web_service url_path="/odata/$batch" job_chain="flow"/></http_server>"#;
    let setup = Setup::new(services).env("STAGE", "test").file("live/mark.job.xml", marking_job("", "1"));
    let server = setup.file("live/flow.job_chain.xml", chain_of("", "mark")).start().await;
    for path in ["/test/a", "/odata/$batch"] {
        assert_eq!(server.post_as(path, "application/json", "{}").await.json()["status"], "succeeded");
    }
}
