use std::fs;

use jobgate::store::FORMAT_VERSION;

use crate::postgres::Postgres;
use crate::support::{Server, Setup, until};
use crate::{STATUS, config, wait_for_starts};

async fn embedded(more: &str) -> Server {
    Setup::new(&config("", more)).on_sqlite().start().await
}

#[tokio::test]
async fn a_second_process_on_the_data_folder_is_refused() {
    let server = Server::start(&config("", "")).await;
    let refusal = server.setup().try_start().await.err().expect("it does not start");
    assert!(refusal.contains("in use by another jobgate"), "{refusal}");
}

#[tokio::test]
async fn a_backup_of_a_running_gateway_opens_whole() {
    let server = embedded("").await;
    let ended = server.run_order("quick", &[("customer", "C-17")]).await.xpath("//order/@id");
    let live = server.add_order("held", &[]).await;
    wait_for_starts(&server, 2).await;

    fs::create_dir(server.path("copy")).unwrap();
    assert_eq!(server.cli(&["backup", "copy/jobgate.db"]).code, 0);
    assert!(server.cli(&["backup", "copy/jobgate.db"]).stderr.contains("exists"));

    server.write("go", "");
    let restored = server.setup().args(&["--data", "copy"]).start().await;
    assert_eq!(restored.history(&ended).await.xpath("//param[@name = 'customer']/@value"), "C-17");
    assert_eq!(restored.wait_until_ended(&live).await.xpath(STATUS), "succeeded");
}

#[tokio::test]
async fn a_store_moves_to_postgresql_with_its_history_and_its_live_orders() {
    let (mut server, database) = (embedded("").await, Postgres::shared());
    let url = database.create_database();
    server.command(r#"<job_chain.modify job_chain="quick" state="stopped"/>"#).await;
    let (stopped, live) = (server.add_order("quick", &[]).await, server.add_order("held", &[]).await);
    wait_for_starts(&server, 2).await;
    assert!(server.cli(&["move-store", "--database", &url]).stderr.contains("in use"));

    server.kill();
    assert!(server.cli(&["move-store", "--database", &url]).stdout.contains("moved 2 orders"));
    assert!(server.cli(&["move-store", "--database", &url]).stderr.contains("already"));

    server.write("go", "");
    let moved = server.setup().env("JOBGATE_DATABASE", &url).start().await;
    moved.wait_for_status(&live, &["succeeded"]).await.expect_text("began first");
    assert_eq!(moved.history(&stopped).await.xpath(STATUS), "queued");
    moved.command(r#"<job_chain.modify job_chain="quick" state="running"/>"#).await;
    moved.wait_for_status(&stopped, &["succeeded"]).await;
}

/// `formats/N.db` was written by the gateway of format N, with this suite's configuration. The files never change.
#[tokio::test]
async fn a_store_of_each_format_opens_whole() {
    for format in 1..=FORMAT_VERSION {
        let stored = format!("tests/durability/formats/{format}.db");
        let server = Setup::new(&config("", ""))
            .on_sqlite()
            .copy(&stored, "data/jobgate.db")
            .file("go", "")
            .start()
            .await;

        let ended = server.history("ended").await.expect_text("began first");
        assert_eq!(ended.xpath(STATUS), "succeeded");
        assert_eq!(ended.xpath("//param[@name = 'city']/@value"), "Köln");
        assert_eq!(ended.xpath("//xml_payload/invoice/@number"), "7");
        if format >= 2 {
            assert_eq!(server.history("large").await.xpath("string-length(//param/@value)"), "270000");
        }
        assert_eq!(server.history("later").await.xpath(STATUS), "queued");
        assert_eq!(server.history("suspended").await.xpath(STATUS), "suspended");
        assert_eq!(
            server.wait_until_ended("running").await.xpath_all("//history.entry/@error"),
            ["0", "1", "0"]
        );
        assert_eq!(
            server.command(r#"<show_job_chain job_chain="quick"/>"#).await.xpath("//job_chain/@state"),
            "stopped"
        );
    }
}

#[tokio::test]
async fn old_history_is_pruned_and_live_orders_are_kept() {
    let server = Server::start(&config("", r#"<history keep_days="0"/>"#)).await;
    let live = server.add_order("held", &[]).await;
    let ended = server.add_order("quick", &[]).await;

    until("the order to be pruned", async || {
        server.history(&ended).await.xpath("//ERROR/@code") == "SCHEDULER-162"
    })
    .await;

    assert_eq!(server.command(r#"<show_history job="empty"/>"#).await.xpath("count(//history.entry)"), "0");
    assert_ne!(server.history(&live).await.xpath(STATUS), "");
}
